// What the teaching page and the report both show: a map in metres with a robot on it, its readings and its commands.
"use strict";

const [FAR, BROKEN] = [-1, -2]; // in place of a range
const FULL_BAR_M = 1.3;

const element = (id) => document.getElementById(id);
const radians = (degrees) => (degrees * Math.PI) / 180;
const ink = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// Left, bottom, right and top, with a margin.
function boundsOf({ walls, lines }, points = []) {
  const [left, bottom, right, top] = [...walls.flatMap(([x1, y1, x2, y2]) => [[x1, y1], [x2, y2]]), ...lines.flat(), ...points].reduce(
    ([l, b, r, t], [x, y]) => [Math.min(l, x), Math.min(b, y), Math.max(r, x), Math.max(t, y)],
    [Infinity, Infinity, -Infinity, -Infinity],
  );
  const margin = 0.03 * Math.max(right - left, top - bottom, 1);
  return [left - margin, bottom - margin, right + margin, top + margin];
}

// A world's lines alone, with room for a robot on them.
function linesOf({ lines }, radiusM) {
  const around = (points) => points.flatMap(([x, y]) => [-1, 1].map((side) => [x + side * 2 * radiusM, y + side * 2 * radiusM]));
  return { walls: [], lines: lines.map(around) };
}

// The ground is drawn once, and each frame adds only the robot.
class Floor {
  // It fits `bounds` to the canvas's present size.
  constructor(canvas, [left, bottom, right, top]) {
    const ground = document.createElement("canvas");
    const width = (ground.width = canvas.width = Math.max(1, canvas.clientWidth * devicePixelRatio));
    const height = (ground.height = canvas.height = Math.max(1, canvas.clientHeight * devicePixelRatio));
    const scale = Math.min(width / (right - left), height / (top - bottom));
    this.view = [scale, 0, 0, -scale, (width - scale * (left + right)) / 2, (height + scale * (top + bottom)) / 2];
    this.pixelM = devicePixelRatio / scale;
    this.pen = canvas.getContext("2d");
    this.ground = ground.getContext("2d");
    this.ground.setTransform(...this.view);
    this.ground.lineCap = "round";
  }

  line(colour, widthPx, [x1, y1, x2, y2], pen = this.ground) {
    pen.strokeStyle = colour;
    pen.lineWidth = widthPx * this.pixelM;
    pen.beginPath();
    pen.moveTo(x1, y1);
    pen.lineTo(x2, y2);
    pen.stroke();
  }

  world({ walls, lines, line_width_m }) {
    const [tape, widthPx] = [ink("tape"), Math.max(4, line_width_m / this.pixelM)];
    for (const points of lines) points.slice(1).forEach((to, index) => this.line(tape, widthPx, [...points[index], ...to]));
    const colour = ink("ink");
    for (const wall of walls) this.line(colour, 3, wall);
  }

  dot(colour, radiusPx, [x, y], pen = this.ground) {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(x, y, radiusPx * this.pixelM, 0, 2 * Math.PI);
    pen.fill();
  }

  rings(radiiM) {
    const pen = this.ground;
    pen.strokeStyle = ink("rule");
    pen.lineWidth = this.pixelM;
    for (const radius of radiiM) {
      pen.beginPath();
      pen.arc(0, 0, radius, 0, 2 * Math.PI);
      pen.stroke();
    }
  }

  // `pose` is x, y and degrees, or null to show only the ground. A negative range is none. Darkness is in percent.
  show(pose, { sonars, line_sensors, radius_m }, rangesM, darkness, colour) {
    const { pen, ground } = this;
    pen.resetTransform();
    pen.clearRect(0, 0, pen.canvas.width, pen.canvas.height);
    pen.drawImage(ground.canvas, 0, 0);
    if (!pose) return;
    pen.setTransform(...this.view);
    pen.translate(pose[0], pose[1]);
    pen.rotate(radians(pose[2]));

    pen.fillStyle = "rgb(120 135 150 / 0.35)";
    sonars.forEach(([x, y, heading], index) => {
      if (!(rangesM[index] >= 0)) return;
      pen.beginPath();
      pen.moveTo(x, y);
      pen.arc(x, y, rangesM[index], radians(heading - 5), radians(heading + 5));
      pen.fill();
    });
    const radius = Math.max(radius_m, 7 * this.pixelM);
    this.dot(colour, radius / this.pixelM, [0, 0], pen);
    this.line(ink("paper"), 2, [0, 0, radius, 0], pen);
    darkness.forEach((percent, index) => {
      this.dot(`hsl(0 0% ${100 - Math.min(100, percent)}%)`, Math.max(0.006 / this.pixelM, 1.5), line_sensors[index], pen);
    });
  }
}

// `command` is forward and turn, each from -1 to 1, or null.
function showCommand(source, command) {
  const [forward, turn] = command ?? [0, 0];
  const arrow = element(`${source}-line`);
  arrow.setAttribute("x2", -100 * turn);
  arrow.setAttribute("y2", -100 * forward);
  arrow.style.visibility = command ? "visible" : "hidden";
  element(source).textContent = command ? `${forward.toFixed(2)}, turn ${turn.toFixed(2)}` : "none";
}

// Each sensor is a list that ends with its name.
function listSensors(sensors) {
  element("ranges").replaceChildren();
  for (const sensor of sensors) {
    const name = sensor.at(-1).replace(/^line_/, "").replaceAll("_", " ");
    element("ranges").appendChild(document.createElement("li")).append(name, document.createElement("b"));
  }
}

function showReadings(rangesM, darkness) {
  const ranges = rangesM.map((metres) => (metres >= 0 ? [`${metres.toFixed(2)} m`, (100 * metres) / FULL_BAR_M] : [metres === FAR ? "far" : "broken", 100]));
  [...ranges, ...darkness.map((percent) => [percent <= 100 ? `${percent}%` : "broken", percent])].forEach(([text, share], index) => {
    const cell = element("ranges").children[index];
    cell.lastChild.textContent = text;
    cell.style.setProperty("--share", `${share}%`);
  });
}

// A canvas follows neither its size nor the theme by itself.
function keepDrawn(layOut) {
  layOut();
  new ResizeObserver(layOut).observe(element("view"));
  for (const query of ["print", "(prefers-color-scheme: dark)"]) matchMedia(query).addEventListener("change", layOut);
}
