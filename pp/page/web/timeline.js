// A track for each thread, with its samples in each step of time. A drag selects a range.
/** @import { Model } from "./model.js" */
import { themeColour } from "./colours.js";
import { byId, clamp, fitText, hideTooltip, make, onKeys, prepareCanvas, showTooltip } from "./dom.js";
import { amountWithUnit, duration, percent } from "./figures.js";
import { memo } from "./model.js";
import { ROOT, STATES } from "./profile.js";
import { contextSums, markOne } from "./selection.js";

const AXIS_HEIGHT = 18;
const TRACK_HEIGHT = 22;
const MOST_TRACKS_IN_VIEW = 6.5;
const LEAST_DRAG = 4;
const TICK_SPACING = 120;
const ALL_THREADS = -1;
const LEAST_HISTORY = 600_000;
const HALF_A_DAY = 43_200_000;

/**
 * @typedef {object} Track
 * @property {number} thread
 * @property {number[]} contexts
 * @property {Map<number, number>[]} byState Then by step: the samples of that state and of those before it.
 * @property {number} sum
 * @property {number} peak
 */

export class Timeline {
  scroller = byId("timeline");
  canvas = byId("timeline-canvas", HTMLCanvasElement);
  /** @type {ReturnType<typeof memo<Track[]>>} */
  keptTracks = memo();
  /** @type {ReturnType<typeof memo<Float64Array>>} */
  keptMarked = memo();
  /** @type {{x: number, range: number[] | null} | null} */
  drag = null;
  cursorStep = -1;
  anchorStep = 0;

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    this.scroller.addEventListener("scroll", () => this.render());
    this.canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      this.drag = { x: event.offsetX, range: null };
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", (event) => this.onMove(event));
    this.canvas.addEventListener("pointerup", (event) => this.onRelease(event));
    this.canvas.addEventListener("pointercancel", () => {
      this.drag = null;
      this.render();
    });
    this.canvas.addEventListener("pointerleave", hideTooltip);
    onKeys(this.scroller, {
      ArrowLeft: (event) => this.moveCursor(this.cursorStep - this.stride, event.shiftKey),
      ArrowRight: (event) => this.moveCursor(this.cursorStep < 0 ? 0 : this.cursorStep + this.stride, event.shiftKey),
      Home: (event) => this.moveCursor(0, event.shiftKey),
      End: (event) => this.moveCursor(Infinity, event.shiftKey),
      ArrowUp: () => this.moveAmongTracks(-1),
      ArrowDown: () => this.moveAmongTracks(1),
    });
  }

  get labelWidth() {
    return Math.min(240, this.scroller.clientWidth / 3);
  }

  get stepWidth() {
    return (this.scroller.clientWidth - this.labelWidth) / this.model.profile.steps.length;
  }

  /** The steps that one key moves by. */
  get stride() {
    return Math.ceil(this.model.profile.steps.length / 200);
  }

  /** All threads together, if there are several, and then each, the busiest first. */
  get tracks() {
    const { state, profile, eventFilter, droppedNodes } = this.model;
    return this.keptTracks([state.event, state.state, droppedNodes], () => {
      const sums = contextSums(profile, markOne(profile, ROOT), droppedNodes);
      /** @type {Track[]} */
      const tracks = [ALL_THREADS, ...profile.threads.keys()].map((thread) => ({ thread, contexts: [], byState: [], sum: 0, peak: 0 }));
      profile.contexts.forEach((context, index) => {
        if (eventFilter(context)) for (const track of [tracks[0], tracks[context.thread + 1]]) track.contexts.push(index);
      });
      for (const track of tracks) {
        track.byState = STATES.map((_, most) => this.stepSums(track, sums, most));
        for (const sum of track.byState[STATES.length - 1].values()) {
          track.sum += sum;
          track.peak = Math.max(track.peak, sum);
        }
      }
      const busy = tracks.filter(({ sum }) => sum).sort((a, b) => b.sum - a.sum);
      return busy.length > 2 ? busy : busy.slice(1);
    });
  }

  /** By context, the samples under what is sought, or else under the selected function. */
  get marked() {
    const { profile, matches, droppedNodes, state: { fn } } = this.model;
    if (!matches && !fn) return null;
    return this.keptMarked([matches ?? fn, droppedNodes], () => contextSums(profile, matches ?? markOne(profile, fn), droppedNodes));
  }

  /**
   * @param {Track} track
   * @param {Float64Array} sums By context.
   */
  stepSums(track, sums, mostState = Infinity) {
    /** @type {Map<number, number>} */
    const byStep = new Map();
    for (const index of track.contexts) {
      const { step, state } = this.model.profile.contexts[index];
      if (sums[index] && state <= mostState) byStep.set(step, (byStep.get(step) ?? 0) + sums[index]);
    }
    return byStep;
  }

  /** @param {Track} track */
  sumInRange(track) {
    const [start = 0, end = Infinity] = this.model.state.range;
    let sum = 0;
    for (const [step, part] of track.byState[STATES.length - 1]) if (step >= start && step < end) sum += part;
    return sum;
  }

  /** @param {number} x */
  stepAt(x) {
    return clamp(Math.floor((x - this.labelWidth) / this.stepWidth), 0, this.model.profile.steps.length - 1);
  }

  /** @param {number} y */
  trackAt(y) {
    return y < AXIS_HEIGHT ? undefined : this.tracks[Math.floor((y - AXIS_HEIGHT + this.scroller.scrollTop) / TRACK_HEIGHT)];
  }

  /** @param {Track} track */
  nameOf({ thread }) {
    return thread === ALL_THREADS ? `All ${this.tracks.length - 1} threads` : this.model.profile.threads[thread].name;
  }

  /** @param {PointerEvent} event */
  onMove(event) {
    const { drag, model: { profile, event: { unit } } } = this;
    const [step, track] = [this.stepAt(event.offsetX), this.trackAt(event.offsetY)];
    if (drag && drag.x >= this.labelWidth && (drag.range || Math.abs(event.offsetX - drag.x) >= LEAST_DRAG)) {
      drag.range = [Math.min(step, this.stepAt(drag.x)), Math.max(step, this.stepAt(drag.x)) + 1];
      showTooltip(event, describeRange(profile, drag.range));
      this.render();
    } else if (track) {
      const isOnLabel = event.offsetX < this.labelWidth;
      const sum = isOnLabel ? track.sum : track.byState[STATES.length - 1].get(step) ?? 0;
      const when = isOnLabel ? "in all" : `at ${describeRange(profile, [step, step + 1])}, ${new Date(profile.steps[step]).toLocaleString()}`;
      showTooltip(event, make("b", {}, this.nameOf(track)), make("span", { className: "figures" }, `${amountWithUnit(sum, unit)} ${when}`));
    } else {
      hideTooltip();
    }
    this.canvas.style.cursor = event.offsetX < this.labelWidth ? "pointer" : "text";
  }

  /** @param {PointerEvent} event */
  onRelease(event) {
    const { drag, model, model: { state: { threads } } } = this;
    const thread = this.trackAt(event.offsetY)?.thread ?? ALL_THREADS;
    this.drag = null;
    hideTooltip();
    if (!drag) return;
    if (drag.x >= this.labelWidth) model.go({ range: drag.range ?? [] });
    else if (thread === ALL_THREADS || String(threads) === String(thread)) model.go({ threads: [] });
    else if (!event.ctrlKey && !event.metaKey && !event.shiftKey) model.go({ threads: [thread] });
    else model.go({ threads: threads.includes(thread) ? threads.filter((each) => each !== thread) : [...threads, thread] });
  }

  /**
   * @param {number} step
   * @param {boolean} extendsRange
   */
  moveCursor(step, extendsRange) {
    const { state, profile } = this.model;
    const last = profile.steps.length - 1;
    this.cursorStep = clamp(step, 0, last);
    if (!extendsRange) this.anchorStep = this.cursorStep;
    const range = [Math.min(this.anchorStep, this.cursorStep), Math.min(Math.max(this.anchorStep, this.cursorStep) + this.stride, last + 1)];
    this.model.adjust({ range }, !state.range.length);
  }

  /** @param {number} direction */
  moveAmongTracks(direction) {
    const { tracks, scroller, model } = this;
    const now = Math.max(tracks.findIndex(({ thread }) => thread === model.state.threads.at(-1)), 0);
    const index = clamp(now + direction, 0, tracks.length - 1);
    scroller.scrollTop = clamp(scroller.scrollTop, (index + 1) * TRACK_HEIGHT + AXIS_HEIGHT - scroller.clientHeight, index * TRACK_HEIGHT);
    model.adjust({ threads: index ? [tracks[index].thread] : [] });
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Track} track
   * @param {number} y
   * @param {number} peak
   */
  drawTrack(pen, track, y, peak) {
    const { labelWidth, stepWidth, marked, model: { state: { threads } } } = this;
    const bottom = y + TRACK_HEIGHT - 1;
    const drawBars = (/** @type {Map<number, number>} */ sums, /** @type {string} */ colour) => {
      pen.fillStyle = themeColour(colour);
      pen.beginPath();
      for (const [step, sum] of sums) {
        const [left, right] = [step, step + 1].map((edge) => Math.round(labelWidth + edge * stepWidth));
        const height = Math.max((TRACK_HEIGHT - 3) * sum / peak, 1);
        pen.rect(left, bottom - height, Math.max(right - left, 1), height);
      }
      pen.fill();
    };
    pen.fillStyle = themeColour(threads.includes(track.thread) ? "chosen" : "panel");
    pen.fillRect(0, y, labelWidth, TRACK_HEIGHT);
    pen.fillStyle = themeColour("line");
    pen.fillRect(0, bottom, this.scroller.clientWidth, 1);
    pen.globalAlpha = !threads.length || threads.includes(track.thread) ? 1 : 0.4;
    // Each state is drawn over the sum of itself and the later ones, which stacks them.
    for (let state = STATES.length; state--;) drawBars(track.byState[state], STATES[state]);
    if (marked) drawBars(this.stepSums(track, marked), "marked");
    pen.fillStyle = themeColour("text");
    pen.fillText(fitText(pen, this.nameOf(track), labelWidth - 70), 8, y + TRACK_HEIGHT / 2);
    pen.fillStyle = themeColour("faint");
    const share = percent(this.sumInRange(track), this.sumInRange(this.tracks[0]));
    pen.fillText(share, labelWidth - 6 - pen.measureText(share).width, y + TRACK_HEIGHT / 2);
    pen.globalAlpha = 1;
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawAxis(pen) {
    const { labelWidth, stepWidth, model: { profile: { steps, stepLength } }, scroller: { clientWidth, clientHeight } } = this;
    pen.fillStyle = themeColour("panel");
    pen.fillRect(0, 0, clientWidth, AXIS_HEIGHT);
    pen.fillStyle = themeColour("faint");
    pen.fillText(`Steps of ${duration(stepLength)}`, 8, AXIS_HEIGHT / 2);
    const stride = [1, 2, 5, 10, 20, 50, 100, 200, 300, 600].find((each) => each * stepWidth >= TICK_SPACING) ?? Math.ceil(TICK_SPACING / stepWidth);
    steps.forEach((time, step) => {
      const x = Math.round(labelWidth + step * stepWidth);
      // Time that was not recorded takes no room, and is a dashed line.
      if (step && time !== steps[step - 1] + stepLength) for (let y = AXIS_HEIGHT; y < clientHeight; y += 6) pen.fillRect(x, y, 1, 3);
      if (step % stride) return;
      pen.fillRect(x, 4, 1, AXIS_HEIGHT - 4);
      pen.fillText(fitText(pen, describeTime(this.model.profile, time), TICK_SPACING - 8), x + 4, AXIS_HEIGHT / 2);
    });
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number[]} range
   */
  drawRange(pen, range) {
    const { labelWidth, scroller: { clientWidth, clientHeight } } = this;
    const [left, right] = range.map((step) => Math.round(labelWidth + step * this.stepWidth));
    pen.fillStyle = themeColour("veil");
    pen.fillRect(labelWidth, AXIS_HEIGHT, left - labelWidth, clientHeight);
    pen.fillRect(right, AXIS_HEIGHT, clientWidth - right, clientHeight);
    pen.strokeStyle = themeColour("accent");
    pen.strokeRect(left + 0.5, AXIS_HEIGHT + 0.5, Math.max(right - left - 1, 1), clientHeight - AXIS_HEIGHT - 1);
  }

  render() {
    const { tracks, scroller } = this;
    scroller.style.setProperty("--height", `${AXIS_HEIGHT + Math.min(tracks.length, MOST_TRACKS_IN_VIEW) * TRACK_HEIGHT}px`);
    byId("timeline-extent").style.height = `${AXIS_HEIGHT + tracks.length * TRACK_HEIGHT}px`;
    const { clientWidth, clientHeight, scrollTop } = scroller;
    const pen = prepareCanvas(this.canvas, clientWidth, clientHeight);
    // Threads share a scale, so that they can be compared.
    const threadPeak = tracks.reduce((most, { thread, peak }) => (thread === ALL_THREADS ? most : Math.max(most, peak)), 0);
    tracks.forEach((track, index) => {
      const y = AXIS_HEIGHT + index * TRACK_HEIGHT - scrollTop;
      if (y > -TRACK_HEIGHT && y < clientHeight) this.drawTrack(pen, track, y, Math.max(track.peak, threadPeak));
    });
    this.drawAxis(pen);
    const range = this.drag?.range ?? this.model.state.range;
    if (range.length) this.drawRange(pen, range);
  }
}

/**
 * From the start; or in a long history, by the clock.
 * @param {Model["profile"]} profile
 * @param {number} time
 */
function describeTime({ steps, stepLength }, time) {
  const span = steps[steps.length - 1] - steps[0];
  if (span < LEAST_HISTORY) return duration(time - steps[0]);
  return new Date(time).toLocaleString("en-GB", {
    ...(span > HALF_A_DAY && { day: "numeric", month: "short" }),
    hour: "2-digit", minute: "2-digit", second: stepLength % 60000 ? "2-digit" : undefined,
  });
}

/**
 * @param {Model["profile"]} profile
 * @param {number[]} range
 */
export function describeRange(profile, [start, end]) {
  const { steps, stepLength } = profile;
  return `${describeTime(profile, steps[start])} to ${describeTime(profile, steps[end - 1] + stepLength)}`;
}
