import { Speaker, openMicrophone } from "./audio.js";
import { openSocket } from "./dom.js";

/** One call. `tell` gets the server's messages, and `started`, `microphone`, `level` and `notice`. */
export class Call {
  #tell;
  #socket;
  #speaker = new Speaker();
  #unsent = [];
  #closeMicrophone = null;
  #isOpeningMicrophone = false;
  isOver = false;

  constructor(tell) {
    this.#tell = tell;
  }

  get hasMicrophone() {
    return this.#closeMicrophone !== null;
  }

  async start(withMicrophone) {
    this.#tell({ event: "started" });
    if (withMicrophone) await this.unmute(); // first, or the greeting would play while permission is asked
    if (this.isOver) return;
    const socket = (this.#socket = openSocket("call"));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.#unsent.splice(0).forEach((message) => this.send(message));
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = ({ reason }) => {
      if (this.isOver) return;
      this.#tell({ event: "notice", text: reason || "The server cannot be reached." });
      this.hangUp("disconnected");
    };
  }

  send(message) {
    if (this.#isConnected) this.#socket.send(JSON.stringify(message));
    else this.#unsent.push(message);
  }

  async unmute() {
    if (this.#isOpeningMicrophone) return;
    this.#isOpeningMicrophone = true;
    try {
      const close = await openMicrophone((frame) => this.#sendAudio(frame));
      if (this.isOver) return close();
      this.#closeMicrophone = close;
      this.#tell({ event: "microphone", on: true });
    } catch (error) {
      this.#tell({ event: "notice", text: `${whyNoMicrophone(error)} You can type, or use the keypad.` });
    } finally {
      this.#isOpeningMicrophone = false;
    }
  }

  mute() {
    if (!this.hasMicrophone) return;
    this.#closeMicrophone();
    this.#closeMicrophone = null;
    this.send({ event: "muted" });
    this.#tell({ event: "microphone", on: false });
  }

  hangUp(outcome = "hangup") {
    if (this.isOver) return;
    this.#speaker.clear();
    this.#end({ event: "ended", outcome });
  }

  get #isConnected() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  #sendAudio(frame) {
    if (this.#isConnected) this.#socket.send(frame);
    const peak = frame.reduce((loudest, sample) => Math.max(loudest, Math.abs(sample)), 0);
    this.#tell({ event: "level", level: peak / 32768 });
  }

  #receive(data) {
    if (this.isOver) return;
    if (data instanceof ArrayBuffer) return this.#speaker.play(new Int16Array(data));
    const message = JSON.parse(data);
    if (message.event === "clear") this.#speaker.clear();
    if (message.event === "ended") this.#end(message);
    else this.#tell(message);
  }

  #end(message) {
    this.isOver = true;
    this.#socket?.close();
    this.mute();
    this.#speaker.close();
    this.#tell(message);
  }
}

function whyNoMicrophone(error) {
  if (!isSecureContext) return "Browsers allow a microphone only over HTTPS or on localhost.";
  return error.name === "NotAllowedError" ? "The microphone is blocked." : "No microphone was found.";
}
