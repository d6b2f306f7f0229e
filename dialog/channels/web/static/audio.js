const RATE = 16000;
const HEAD_START = 0.02; // seconds; a sound that is scheduled for the past would overlap the next

export class Speaker {
  #context = new AudioContext({ sampleRate: RATE });
  #sources = new Set();
  #busyUntil = 0; // in samples, so that one sound joins the next without a click

  play(pcm) {
    const buffer = this.#context.createBuffer(1, pcm.length, RATE);
    buffer.copyToChannel(Float32Array.from(pcm, (sample) => sample / 32768), 0);
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    const start = Math.max(this.#busyUntil, Math.ceil((this.#context.currentTime + HEAD_START) * RATE));
    source.connect(this.#context.destination);
    source.onended = () => this.#sources.delete(source);
    source.start(start / RATE);
    this.#sources.add(source);
    this.#busyUntil = start + pcm.length;
  }

  clear() {
    for (const source of this.#sources) source.stop();
    this.#busyUntil = 0;
  }

  /** Lets what is queued play out first. */
  close() {
    const left = Math.max(0, this.#busyUntil / RATE - this.#context.currentTime);
    setTimeout(() => this.#context.close(), 1000 * left + 500);
  }
}

/** Gives a function that closes the microphone again. */
export async function openMicrophone(onFrame) {
  // Noise suppression and gain control are made for human ears, and distort what a recogniser needs.
  const stream = await navigator.mediaDevices.getUserMedia({
    audio: { echoCancellation: true, noiseSuppression: false, autoGainControl: false, channelCount: 1 },
  });
  const context = new AudioContext();
  const close = () => {
    for (const track of stream.getTracks()) track.stop();
    context.close();
  };
  try {
    await context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
    const options = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
    const capture = new AudioWorkletNode(context, "capture", options);
    capture.port.onmessage = ({ data }) => onFrame(data);
    context.createMediaStreamSource(stream).connect(capture);
    return () => {
      capture.port.onmessage = null;
      close();
    };
  } catch (error) {
    close();
    throw error;
  }
}
