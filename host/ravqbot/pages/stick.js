// The person's command, from a finger or mouse, the keys, or a gamepad.
class Stick {
  // A thumb passes through the middle on its way anywhere, and that must not teach a stop.
  static DEAD_ZONE = 0.2;
  static NOTCHES = 16;
  static KEYS = {
    ArrowUp: "up", KeyW: "up", ArrowDown: "down", KeyS: "down",
    ArrowLeft: "left", KeyA: "left", ArrowRight: "right", KeyD: "right", KeyX: "wait",
  };
  static BUTTON_KEYS = { KeyT: "teach", KeyN: "drive", Space: "stop", Escape: "stop" };
  static GAMEPAD_BUTTONS = ["teach", "stop", "drive"];

  // `command` is forward and turn, each from -1 to 1, or null while the person gives none.
  constructor(onChange) {
    this.onChange = onChange;
    this.command = this.finger = this.gamepad = this.pointer = null;
    this.keyPace = 1;
    this.held = new Set();
    this.pressed = [];
    this.watchPointer();
    this.watchKeys();
    this.watchGamepad();
    for (const name of ["blur", "pagehide"]) addEventListener(name, () => this.letGo());
    addEventListener("contextmenu", (event) => event.target.closest("#pad, #hold") && event.preventDefault());
  }

  letGo() {
    this.held.clear();
    this.finger = this.gamepad = this.pointer = null;
    this.update();
  }

  update() {
    const has = (name) => [...this.held].some((code) => Stick.KEYS[code] === name);
    const [ahead, turn] = [has("up") - has("down"), has("left") - has("right")];
    const keys = ahead || turn ? [this.keyPace * (ahead > 0 && !turn ? 1 : ahead / 2), turn] : null;
    const command = has("wait") ? [0, 0] : (this.finger ?? keys ?? this.gamepad);
    if (String(command) === String(this.command)) return;
    this.command = command;
    element("knob").setAttribute("cx", -100 * (command?.[1] ?? 0));
    element("knob").setAttribute("cy", -100 * (command?.[0] ?? 0));
    this.onChange();
  }

  static tilt(right, down) {
    if (Math.hypot(right, down) < Stick.DEAD_ZONE) return null;
    return [-down, -right].map((value) => Math.round(Stick.NOTCHES * Math.max(-1, Math.min(1, value))) / Stick.NOTCHES);
  }

  watchPointer() {
    const [pad, hold] = [element("commands"), element("hold")];
    const move = (event) => {
      if (event.pointerId !== this.pointer) return;
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(pad.getScreenCTM().inverse());
      this.finger = Stick.tilt(x / 100, y / 100);
      this.update();
    };
    for (const target of [pad, hold]) {
      target.addEventListener("pointerdown", (event) => {
        if (event.button) return;
        target.setPointerCapture((this.pointer = event.pointerId));
        if (target === pad) return move(event);
        this.finger = [0, 0];
        this.update();
      });
      for (const name of ["pointerup", "pointercancel", "lostpointercapture"]) {
        target.addEventListener(name, (event) => {
          if (event.pointerId !== this.pointer) return;
          this.finger = this.pointer = null;
          this.update();
        });
      }
    }
    pad.addEventListener("pointermove", move);
  }

  watchKeys() {
    addEventListener("keydown", (event) => {
      // A Mac sends no key-up while its Command key is down.
      if (event.metaKey) return this.letGo();
      if (event.ctrlKey || event.altKey || element("skills").open) return;
      if (event.code in Stick.KEYS) this.held.add(event.code);
      else if (!(event.code in Stick.BUTTON_KEYS)) return;
      else if (!event.repeat) element(Stick.BUTTON_KEYS[event.code]).click();
      event.preventDefault();
      this.update();
    });
    addEventListener("keyup", (event) => {
      // Or Space would also press whichever button was clicked last.
      if (event.code === "Space" && !element("skills").open) event.preventDefault();
      this.held.delete(event.code);
      this.update();
    });
  }

  watchGamepad() {
    const pad = document.hasFocus() ? [...(navigator.getGamepads?.() ?? [])].find(Boolean) : null;
    this.gamepad = pad ? Stick.tilt(pad.axes[0] ?? 0, pad.axes[1] ?? 0) : null;
    const pressed = Stick.GAMEPAD_BUTTONS.filter((_, index) => pad?.buttons[index]?.pressed);
    for (const name of pressed) if (!this.pressed.includes(name)) element(name).click();
    this.pressed = pressed;
    this.update();
    requestAnimationFrame(() => this.watchGamepad());
  }
}
