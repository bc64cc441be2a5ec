// The list of skills. Names are only ever set as text.
class SkillList {
  // `order` stops the robot and sends it a request.
  constructor(order) {
    this.order = order;
    element("open-skills").onclick = () => {
      order("status");
      element("skills").showModal();
    };
    element("new-skill").onsubmit = (event) => {
      event.preventDefault();
      this.sendName("skill", element("new-name").value);
      element("new-name").value = "";
    };
    element("forget").onclick = () => confirm(`Forget all that “${this.name}” has learned?`) && order("forget");
    element("undo").onclick = () => {
      order("status");
      if (confirm("Go back to what it knew before the last lesson?")) order("undo");
    };
  }

  sendName(request, typed) {
    const name = typed.normalize().trim();
    const fits = new TextEncoder().encode(name).length <= robot.max_name_bytes && /^[-\p{L}\p{M}\d _]+$/u.test(name);
    // The robot has the words for refusing a name, and is sent none that could be too long for a request.
    this.order(fits ? `${request} ${name}` : request);
  }

  show(skills) {
    if (JSON.stringify(skills) === this.shown) return;
    this.shown = JSON.stringify(skills);
    [this.number, , this.name] = skills[0];
    element("skill").textContent = this.name;
    const rows = [...skills].sort((a, b) => a[2].localeCompare(b[2])).map(([number, , name]) => {
      const row = document.createElement("li");
      const add = (textContent, onclick) => row.appendChild(Object.assign(document.createElement("button"), { textContent, onclick }));
      add(name, () => this.order(`skill ${name}`)).setAttribute("aria-pressed", number === this.number);
      add("Rename", () => {
        const typed = prompt("A new name:", name);
        if (typed) this.sendName(`rename ${number}`, typed);
      });
      add("Remove", () => confirm(`Remove “${name}”?`) && this.order(`remove ${number}`)).disabled = number === this.number;
      return row;
    });
    element("skill-list").replaceChildren(...rows);
  }
}
