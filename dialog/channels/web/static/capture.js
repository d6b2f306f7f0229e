// An AudioWorklet that turns the microphone's sound into 20 ms frames of 16 kHz, 16-bit PCM.

const RATE = 16000;
const FRAME = 320;
const STEP = sampleRate / RATE;
const CUTOFF = 0.95 * Math.min(1, 1 / STEP); // as a share of the highest frequency in the input
const REACH = Math.ceil(16 / CUTOFF); // input samples on each side of an output sample
const PHASES = 64;

// A windowed sinc, as anything above 8 kHz would otherwise fold back into the speech.
const KERNEL = Float32Array.from({ length: REACH * PHASES + 1 }, (_, index) => {
  const distance = index / PHASES;
  const angle = Math.PI * CUTOFF * distance;
  const taper = 0.5 + 0.5 * Math.cos((Math.PI * distance) / REACH);
  return CUTOFF * (angle ? Math.sin(angle) / angle : 1) * taper;
});

class Capture extends AudioWorkletProcessor {
  #input = new Float32Array(8192);
  #length = REACH;
  #position = REACH;
  #frame = new Int16Array(FRAME);
  #filled = 0;

  process([[block]]) {
    if (!block) return true;
    this.#input.set(block, this.#length);
    this.#length += block.length;
    for (; this.#position + REACH < this.#length; this.#position += STEP) {
      this.#emit(this.#soundAt(this.#position));
    }
    const used = Math.floor(this.#position) - REACH;
    this.#input.copyWithin(0, used, this.#length);
    this.#length -= used;
    this.#position -= used;
    return true;
  }

  #soundAt(position) {
    let sum = 0;
    for (let index = Math.ceil(position - REACH); index <= position + REACH; index++) {
      sum += this.#input[index] * KERNEL[Math.round(Math.abs(index - position) * PHASES)];
    }
    return sum;
  }

  #emit(sound) {
    this.#frame[this.#filled++] = Math.round(32767 * Math.max(-1, Math.min(1, sound)));
    if (this.#filled === FRAME) {
      this.port.postMessage(this.#frame);
      this.#filled = 0;
    }
  }
}

registerProcessor("capture", Capture);
