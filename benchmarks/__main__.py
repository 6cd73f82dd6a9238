"""Every benchmark, each in a process of its own."""

import subprocess
import sys

for name in ("video", "commands", "rules", "anomaly", "thermal", "live", "fleet", "reliability", "networks"):
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
