const PAGE_ROWS = 25;
const SLEEP = CLOSURES.slice(1);
const $ = (selector) => document.querySelector(selector);

const { kinds, recordings, decisions: exported } = JSON.parse($("#queue").textContent);
const events = recordings.flatMap((recording) => recording.events.map((event) => Object.assign(event, { recording })));
events.sort((a, b) => kinds.indexOf(b.kind) - kinds.indexOf(a.kind) || b.duration_s - a.duration_s);
const folders = new Map();
for (const recording of recordings) {
  if (!folders.has(recording.folder)) folders.set(recording.folder, []);
  folders.get(recording.folder).push(recording);
}
const decisions = new Decisions(recordings, exported);
const filters = $("#filters").elements;
let shown = []; // the events that pass the filters; deciding on one does not remove it
let at = 0; // the selected one

// Text goes in as nodes, never as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const words = (kind) => kind.replaceAll("_", " ");
const count = (number) => number.toLocaleString("en");
const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);
const status = (event) => event.record?.decision ?? (event.suppressed ? "suppressed" : "open");
const folderName = (folder) => (folder === "." ? "(top folder)" : folder);
const badge = (kind) => element("span", { className: `badge ${kind}` }, words(kind));
const cell = (className, ...children) => element("td", { className }, ...children);
const reportLink = (recording) => element("a", { href: `${recording.url}report.html` }, recording.name);

function clock(seconds) {
  if (seconds < 0) return `-${clock(-seconds)}`;
  if (seconds > 1e9) seconds %= 86400; // a Unix time
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}

function duration(seconds) {
  const [size, unit] = seconds < 60 ? [1, "s"] : seconds < 3600 ? [60, "min"] : [3600, "h"];
  return `${(seconds / size).toFixed(1)} ${unit}`;
}

function applyFilters() {
  const [kind, folder, wanted] = [filters.kind.value, filters.folder.value, filters.status.value];
  const search = filters.search.value.trim().toLowerCase();
  shown = events.filter(
    (event) =>
      (!kind || (kind === "sleep+" ? SLEEP.includes(event.kind) : event.kind === kind)) &&
      (!folder || event.recording.folder === folder) &&
      (wanted ? status(event) === wanted : status(event) !== "suppressed") &&
      (!search || `${event.recording.name} ${event.file ?? ""} ${event.cause}`.toLowerCase().includes(search)),
  );
  select(0, false);
}

function select(index, play = true) {
  at = Math.max(0, Math.min(index, shown.length - 1));
  drawEvents();
  const event = shown[at];
  const video = $("video");
  $("#viewer").hidden = !event;
  video.hidden = !event?.clip;
  video.pause();
  if (!event) return;
  const place = event.file ? `${event.file} at ${clock(event.file_start_s)}` : `at ${clock(event.start_s)}`;
  $("#viewer-title").replaceChildren(badge(event.kind), " ", reportLink(event.recording), ` ${place}`);
  $("#viewer-cause").textContent = event.cause + (event.clip ? "" : " (no clip was saved)");
  video.autoplay = play;
  if (event.clip) video.src = event.recording.url + event.clip;
}

function decide(index, decision) {
  decisions.set(shown[index], decision);
  $("#unsaved").hidden = !decisions.unsaved.size;
  drawEvents();
  drawTotals();
}

function drawEvents() {
  const first = at - (at % PAGE_ROWS);
  const rows = shown.slice(first, first + PAGE_ROWS).map((event, offset) => {
    const index = first + offset;
    const button = (decision, label) => {
      const pressed = status(event) === decision;
      const onclick = () => decide(index, pressed ? null : decision);
      return element("button", { className: decision, ariaPressed: pressed, onclick }, label);
    };
    return element(
      "tr",
      { ariaSelected: index === at, onclick: (click) => click.target.closest("a, button") || select(index) },
      cell("", badge(event.kind)),
      cell("name", event.recording.name, element("div", { className: "muted" }, event.cause)),
      cell("number", clock(event.start_s)),
      cell("number", duration(event.duration_s)),
      cell("", button("confirmed", "Confirm"), button("dismissed", "Dismiss")),
    );
  });
  $("#events tbody").replaceChildren(...rows);
  $("#shown").textContent = rows.length ? `${count(first + 1)} to ${count(first + rows.length)} of ${count(shown.length)}` : "No events";
  Object.assign($("#previous"), { disabled: first === 0, onclick: () => select(first - PAGE_ROWS, false) });
  Object.assign($("#next"), { disabled: first + PAGE_ROWS >= shown.length, onclick: () => select(first + PAGE_ROWS, false) });
}

function drawTotals() {
  $("#total-recordings").textContent = count(recordings.length);
  for (const verdict of ["drowsy", "unknown"]) {
    $(`#total-${verdict}`).textContent = count(recordings.filter((recording) => recording.verdict === verdict).length);
  }
  $("#total-monitored").textContent = duration(sum(recordings, "monitored_s"));
  $("#total-unmonitored").textContent = duration(sum(recordings, "unmonitored_s"));
  $("#total-open").textContent = count(events.filter((event) => status(event) === "open").length);
  const rows = [...folders].map(([folder, members]) => {
    const monitored = sum(members, "monitored_s");
    const standing = members.flatMap((member) => member.events).filter((event) => ["open", "confirmed"].includes(status(event)));
    const rates = [SLEEP, ["drowsy"], ["look_away"], ["yawn"]].map((group) => {
      const number = standing.filter((event) => group.includes(event.kind)).length;
      return `${monitored ? ((3600 * number) / monitored).toFixed(1) : "–"} (${count(number)})`;
    });
    const figures = [count(members.length), duration(monitored), duration(sum(members, "unmonitored_s")), ...rates];
    return element("tr", {}, cell("name", folderName(folder)), ...figures.map((figure) => cell("number", figure)));
  });
  $("#folders tbody").replaceChildren(...rows);
}

function drawRecordings() {
  const body = $("#recordings tbody");
  if (body.rows.length) return;
  for (const recording of recordings) {
    const times = [recording.monitored_s, recording.unmonitored_s].map((seconds) => cell("number", duration(seconds)));
    const notes = cell("muted name", recording.notes.join(" "));
    body.append(element("tr", {}, cell("name", reportLink(recording)), cell("", badge(recording.verdict)), ...times, notes));
  }
}

function exportDecisions() {
  const href = URL.createObjectURL(new Blob([decisions.csv()], { type: "text/csv" }));
  element("a", { href, download: "decisions.csv" }).click();
}

function onKey(press) {
  if (press.target.closest("input, select") || press.ctrlKey || press.metaKey || press.altKey || !shown.length) return;
  const key = press.key.toLowerCase();
  const decision = { c: "confirmed", d: "dismissed" }[key];
  if (decision && !press.repeat) decide(at, decision);
  else if (key !== "j" && key !== "k") return;
  select(key === "k" ? at - 1 : at + 1);
  $('#events tr[aria-selected="true"]').scrollIntoView({ block: "nearest" });
}

const present = new Set(events.map((event) => event.kind));
for (const kind of [...kinds].reverse()) if (present.has(kind)) filters.kind.add(new Option(words(kind), kind));
for (const folder of folders.keys()) filters.folder.add(new Option(folderName(folder), folder));
$("#filters").oninput = applyFilters;
$("#filters").onsubmit = (submit) => submit.preventDefault();
$("#export").onclick = exportDecisions;
$("#recordings").ontoggle = drawRecordings;
document.onkeydown = onKey;
window.onstorage = () => {
  decisions.load();
  drawEvents();
  drawTotals();
};
applyFilters();
drawTotals();
