/** Steps through a run by slider, buttons and keys. Steps count from 0, and show from `first`. */
class Player {
  #timer = null;

  constructor(count, first, unit, onStep) {
    Object.assign(this, { first, unit, onStep, last: count - 1, step: count - 1 });
    // A run plays in about half a minute, or less if it is short.
    const pause = 30000 / count;
    this.stride = Math.ceil(50 / pause);
    this.pause = clamp(pause * this.stride, 50, first ? 1000 : 300);
    Object.assign($("step"), { min: first, max: first + this.last });
    const by = (steps) => () => this.seek(this.step + steps);
    onSlide($("step"), () => this.seek($("step").valueAsNumber - first));
    [$("back").onclick, $("forward").onclick] = [by(-1), by(1)];
    $("play").onclick = () => this.toggle();
    onKeys({
      ArrowLeft: by(-1), ArrowRight: by(1), Home: by(-count), End: by(count),
      " ": () => this.toggle(),
    });
  }

  seek(step) {
    this.#stop();
    this.#show(step);
  }

  /** Plays or pauses. From the end, it plays from the start. */
  toggle() {
    if (this.#timer) return this.#stop();
    if (this.step === this.last) this.#show(0);
    $("play").ariaLabel = "Pause";
    this.#timer = setInterval(() => {
      this.#show(this.step + this.stride);
      if (this.step === this.last) this.#stop();
    }, this.pause);
  }

  #stop() {
    clearInterval(this.#timer);
    this.#timer = null;
    $("play").ariaLabel = "Play";
  }

  #show(step) {
    this.step = clamp(step, 0, this.last);
    $("step").value = this.step + this.first;
    const position = `${this.unit} ${this.step + this.first} of ${this.last + this.first}`;
    $("position").textContent = $("step").ariaValueText = position;
    this.onStep(this.step);
  }
}
