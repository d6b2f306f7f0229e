// Defines <voxdialog-call> for other sites. The server must list the site with --allow-origin.

{
  const page = new URL("../embed", document.currentScript.src);

  class VoxdialogCall extends HTMLElement {
    #frame = document.createElement("iframe");
    #waiting = []; // commands given before the frame is ready; null afterwards

    connectedCallback() {
      const address = new URL(page);
      if (this.hasAttribute("token")) address.searchParams.set("token", this.getAttribute("token"));
      Object.assign(this.#frame, { src: address, title: "Call", allow: "microphone; autoplay" });
      this.#frame.style.cssText = "display: block; width: 100%; height: 100%; min-height: 28rem; border: 0";
      this.#frame.onload = () => this.#post({ command: "connect" });
      this.#waiting ??= [];
      addEventListener("message", this.#receive);
      this.append(this.#frame);
    }

    disconnectedCallback() {
      removeEventListener("message", this.#receive);
    }

    start({ microphone = true } = {}) {
      this.#command({ command: "start", microphone });
    }

    hangUp() {
      this.#command({ command: "hangup" });
    }

    reset() {
      this.#command({ command: "reset" });
    }

    #command(message) {
      if (this.#waiting) this.#waiting.push(message);
      else this.#post(message);
    }

    #post(message) {
      this.#frame.contentWindow.postMessage(message, page.origin);
    }

    #receive = ({ source, origin, data }) => {
      if (source !== this.#frame.contentWindow || origin !== page.origin) return;
      if (data.event === "ready") {
        this.#waiting?.forEach((message) => this.#post(message));
        this.#waiting = null;
      }
      this.dispatchEvent(new CustomEvent(data.event, { detail: data }));
    };
  }

  customElements.define("voxdialog-call", VoxdialogCall);
}
