import { byId, element } from "./dom.js";

/** The flow's steps, with the current one lit. */
export class Diagram {
  #box = byId("diagram");
  #parts = new Map(); // blocks and steps, by address
  #slots = [];

  draw({ blocks, commands }) {
    this.#parts.clear();
    this.#slots = [];
    const anywhere = element("section", "block", element("h3", "", "at any question"), this.#jumps(commands));
    this.#box.replaceChildren(...blocks.map((block) => this.#block(block)), ...(commands.length ? [anywhere] : []));
  }

  /** `stack` holds the current step last, after the steps that it will return to. */
  light(stack, values = {}, asking = null) {
    const current = this.#parts.get(stack.at(-1));
    for (const [address, part] of this.#parts) {
      part.classList.toggle("pending", stack.includes(address));
      part.ariaCurrent = part === current ? "step" : null;
    }
    for (const [name, chip] of this.#slots) {
      chip.classList.toggle("filled", Object.hasOwn(values, name));
      chip.classList.toggle("asked", name === asking);
    }
    if (current) this.#reveal(current.firstChild);
  }

  /** Scrolls the diagram alone, as scrolling the page would take the caller away from the call. */
  #reveal(part) {
    const box = this.#box.getBoundingClientRect();
    const { top, bottom } = part.getBoundingClientRect();
    if (top < box.top || bottom > box.bottom) this.#box.scrollBy({ top: top - box.top - box.height / 3 });
  }

  #block({ address, name, steps }) {
    const list = element("ol", "", ...steps.map((step) => this.#step(step)));
    const block = element("section", "block", element("h3", "", name), list);
    block.tabIndex = -1;
    this.#parts.set(address, block);
    return block;
  }

  #step({ address, kind, label, slots, jumps, branches }) {
    const chips = slots.map((name) => [name, element("span", "chip", name)]);
    this.#slots.push(...chips);
    const body = element(
      "div",
      "",
      label && element("p", "", label),
      chips.length && element("div", "chips", ...chips.map(([, chip]) => chip)),
      jumps.length && this.#jumps(jumps),
    );
    const node = element("div", "node", element("span", "kind", kind), body);
    const step = element("li", "step", node, ...branches.map((branch) => this.#block(branch)));
    step.dataset.kind = kind;
    step.dataset.address = address;
    this.#parts.set(address, step);
    return step;
  }

  #jumps(jumps) {
    const rows = jumps.map(({ label, target }) => {
      const link = element("button", "jump", `→ ${target}`);
      link.onclick = () => this.#parts.get(target).focus();
      return element("p", "", label && `${label} `, link);
    });
    return element("div", "jumps", ...rows);
  }
}
