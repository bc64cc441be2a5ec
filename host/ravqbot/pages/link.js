// The console's protocol, over a WebSocket. docs/formats.md describes it.
const robot = JSON.parse(element("robot").textContent);

function crc32(text) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return (~crc >>> 0).toString(16).padStart(8, "0");
}

class Link {
  static ASK_AGAIN_MS = 600;
  static LOST_MS = 5000;

  // `on` has the functions status, skills, body and lost.
  constructor(on) {
    this.on = on;
    this.number = 1 + Math.floor(1e5 * Math.random());
    this.sequence = 1000 * this.number;
    this.open();
  }

  open() {
    this.socket = new WebSocket(`ws://${location.host}/console`);
    this.socket.onmessage = ({ data }) => this.take(data.trim());
    this.socket.onclose = () => this.reopen();
    this.askedMs = -Infinity;
    this.unanswered = 0;
  }

  reopen() {
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
    this.on.lost();
    setTimeout(() => this.open(), 500);
  }

  // Questions go one at a time, so that none piles up on a slow link.
  get mayAsk() {
    return performance.now() - this.askedMs > Link.ASK_AGAIN_MS;
  }

  send(request, wantsReply = false) {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    if (wantsReply) {
      if (this.mayAsk && ++this.unanswered * Link.ASK_AGAIN_MS > Link.LOST_MS) return this.reopen();
      this.askedMs = performance.now();
    }
    const text = `${wantsReply ? ++this.sequence : 0} ${request}`;
    this.socket.send(`\n${text}*${crc32(text)}\n`);
  }

  take(line) {
    if (line[0] === "{") return this.on.body(JSON.parse(line));
    const text = line.slice(0, -9);
    if (crc32(text) !== line.slice(-8)) return;
    this.askedMs = -Infinity;
    this.unanswered = 0;
    const [, head, first, rest] = text.match(/^\d+ (.*?) ;(\S*) ?(.*)/s);
    if (head === "skills") return this.on.skills(JSON.parse(rest), first === "1");
    const numbers = head.split(" ").map(Number);
    const status = Object.fromEntries(robot.fields.map((name, index) => [name, numbers[index]]));
    const message = (robot.faults[first] ?? first).replace("{}", () => rest).replaceAll("`", "");
    this.on.status({ ...status, readings: numbers.slice(robot.fields.length), message });
  }
}
