// A decision is about a stretch of a recording, not a row of a table, so it outlives a new analysis.
// Each has a storage key of its own: two tabs never overwrite each other's work.
const PREFIX = "cabwatch.decision.1/";
const CLOSURES = ["long_closure", "microsleep", "sleep", "unresponsive"];

class Decisions {
  constructor(recordings, exported) {
    this.recordings = new Map(recordings.map((recording) => [recording.id, recording]));
    this.exported = exported;
    this.unsaved = new Map();
    this.load();
  }

  // Gives each event its `record`, if it has one. This browser's records win over exported ones.
  load() {
    const records = new Map(this.exported.map((record) => [Decisions.key(record), record]));
    for (const [key, record] of [...Decisions.stored(), ...this.unsaved]) records.set(key, record);
    // The browser also holds the decisions of other archives.
    const ours = new Set([...this.recordings.keys(), ...this.exported.map((record) => record.recording)]);
    this.records = [...records.values()].filter((record) => ours.has(record.recording));
    this.records.sort((a, b) => (a.decided_at ?? "").localeCompare(b.decided_at ?? ""));
    for (const { events } of this.recordings.values()) for (const event of events) event.record = null;
    for (const record of this.records) {
      const event = this.eventOf(record);
      if (event) event.record = record;
    }
  }

  // A null decision takes one back. It is stored too, so that it overrides an exported one.
  set(event, decision) {
    const { kind, start_s, end_s } = event;
    const record = { recording: event.recording.id, kind, start_s, end_s, decision, decided_at: new Date().toISOString() };
    const key = Decisions.key(record);
    this.records = [...this.records.filter((other) => Decisions.key(other) !== key), record];
    event.record = record;
    try {
      localStorage.setItem(key, JSON.stringify(record));
      this.unsaved.delete(key);
    } catch {
      this.unsaved.set(key, record);
    }
  }

  // Every decision, also those whose event the latest analysis no longer finds.
  csv() {
    const rows = [["decision", "recording", "kind", "start_s", "end_s", "cause", "decided_at", "still_found", "recording_id"]];
    for (const record of this.records) {
      const event = this.eventOf(record);
      const name = this.recordings.get(record.recording)?.name;
      if (!record.decision || (event && event.record !== record)) continue;
      const { kind, start_s, end_s, cause } = event ?? record;
      rows.push([record.decision, name, kind, start_s, end_s, cause, record.decided_at, Boolean(event), record.recording]);
    }
    const cell = (value) =>
      typeof value === "string" ? `"${value.replace(/^\s*[=+\-@]|^[\t\r]/, "'$&").replaceAll('"', '""')}"` : value ?? "";
    return "\ufeff" + rows.map((row) => row.map(cell).join(",") + "\r\n").join("");
  }

  eventOf(record) {
    return this.recordings.get(record.recording)?.events.find((event) => Decisions.isAbout(record, event));
  }

  static key(record) {
    return `${PREFIX}${record.recording}/${record.kind}/${record.start_s}`;
  }

  static stored() {
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
      return keys.map((key) => [key, JSON.parse(localStorage.getItem(key))]);
    } catch {
      return [];
    }
  }

  // The same kind of event, over mostly the same time. A dismissed long closure does not dismiss the
  // much longer sleep that a new analysis finds around it.
  static isAbout(record, event) {
    const alike = record.kind === event.kind || (CLOSURES.includes(record.kind) && CLOSURES.includes(event.kind));
    const shared = Math.min(record.end_s, event.end_s) - Math.max(record.start_s, event.start_s);
    const whole = Math.max(record.end_s, event.end_s) - Math.min(record.start_s, event.start_s);
    return alike && shared >= whole / 2;
  }
}
