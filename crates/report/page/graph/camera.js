// Panning and zooming, by pointer, wheel and touch.

const [LEAST_ZOOM, MOST_ZOOM] = [0.08, 2.5];

/** The pixels that a pointer may move in a click, and those that stay free around what is brought into view. */
const [SLACK, MARGIN] = [4, 20];

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class Camera {
  /** The point of the drawing that is in the upper left corner. */
  x = 0;
  y = 0;
  zoom = 1;
  /** The size of the drawing, of which a part always stays in view. */
  extent = { width: 0, height: 0 };
  /** Whether the last press of a pointer was a drag, and so is no click. */
  hasDragged = false;
  /** @type {Map<number, [number, number]>} */
  #pointers = new Map();

  /**
   * @param {HTMLElement} port
   * @param {() => void} moved
   */
  constructor(port, moved) {
    this.port = port;
    this.moved = moved;
    port.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      if (event.isPrimary) this.#pointers.clear();
      this.hasDragged = !event.isPrimary;
      this.#pointers.set(event.pointerId, this.#spot(event));
    });
    port.addEventListener("pointermove", (event) => this.#drag(event));
    for (const end of /** @type {const} */ (["pointerup", "pointercancel"])) {
      addEventListener(end, (event) => this.#pointers.delete(event.pointerId));
    }
    port.addEventListener("wheel", (event) => this.#roll(event), { passive: false });
  }

  /** @returns {Rect} */
  get view() {
    return {
      x: this.x,
      y: this.y,
      width: this.port.clientWidth / this.zoom,
      height: this.port.clientHeight / this.zoom,
    };
  }

  /**
   * @param {MouseEvent} event
   * @returns {[number, number]}
   */
  #spot({ clientX, clientY }) {
    const { left, top } = this.port.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const [before, now] = [this.#pointers.get(event.pointerId), this.#spot(event)];
    if (!before || (!this.hasDragged && Math.hypot(now[0] - before[0], now[1] - before[1]) < SLACK)) return;
    this.hasDragged = true;
    this.port.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, now);
    const other = [...this.#pointers.values()].find((spot) => spot !== now);
    if (!other) return this.pan(before[0] - now[0], before[1] - now[1]);
    const [from, to] = [before, now].map(([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1);
    this.scale(to / from, other);
  }

  /**
   * A pinch on a touchpad comes as a wheel with the control key.
   * @param {WheelEvent} event
   */
  #roll(event) {
    const { x, y } = this;
    const [across, down] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 20 : 1));
    if (event.ctrlKey || event.metaKey) this.scale(2 ** (-clamp(down, -40, 40) / 120), this.#spot(event));
    else if (event.shiftKey) this.pan(across + down, 0);
    else this.pan(across, down);
    // At the end of the drawing, the wheel goes on to scroll a page that is longer than its window.
    if (event.ctrlKey || event.metaKey || across !== 0 || x !== this.x || y !== this.y) event.preventDefault();
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  moveTo(x, y) {
    const [{ width, height }, kept] = [this.view, (4 * MARGIN) / this.zoom];
    this.x = clamp(x, kept - width, this.extent.width - kept);
    this.y = clamp(y, kept - height, this.extent.height - kept);
    this.moved();
  }

  /**
   * @param {number} across In pixels of the screen.
   * @param {number} down
   */
  pan(across, down) {
    this.moveTo(this.x + across / this.zoom, this.y + down / this.zoom);
  }

  /**
   * @param {number} factor
   * @param {[number, number]} spot The point of the screen that stays where it is.
   */
  scale(factor, [across, down] = [this.port.clientWidth / 2, this.port.clientHeight / 2]) {
    const [x, y] = [this.x + across / this.zoom, this.y + down / this.zoom];
    this.zoom = clamp(this.zoom * factor, LEAST_ZOOM, MOST_ZOOM);
    this.moveTo(x - across / this.zoom, y - down / this.zoom);
  }

  /**
   * Shows the whole drawing. If that takes a zoom below `least`, it shows the top.
   * @param {number} middle Where to look if the drawing is too wide.
   */
  fit(least = LEAST_ZOOM, middle = this.extent.width / 2) {
    const [{ width, height }, { clientWidth, clientHeight }] = [this.extent, this.port];
    const [wide, high] = [(clientWidth - MARGIN) / width, (clientHeight - MARGIN) / height];
    // What must be scrolled anyway may as well be easy to read.
    this.zoom = clamp(Math.min(wide, high >= least || least === LEAST_ZOOM ? high : 1), least, 1);
    const { view } = this;
    const x = width <= view.width ? (width - view.width) / 2 : clamp(middle - view.width / 2, 0, width - view.width);
    this.moveTo(x, Math.min((height - view.height) / 2, 0));
  }

  /**
   * Brings a part of the drawing into view, or its top if it is too large. A part that is far off gets the middle.
   * @param {Rect} part
   */
  show(part) {
    const [{ view }, margin] = [this, MARGIN / this.zoom];
    /** @type {(start: number, length: number, from: number, room: number, overflow: number) => number} */
    const along = (start, length, from, room, overflow) => {
      if (length + 2 * margin > room) return overflow;
      const isFarOff = start + length < from || start > from + room;
      return isFarOff ? start + (length - room) / 2 : clamp(from, start + length + margin - room, start - margin);
    };
    const isTopInView = part.y >= view.y && part.y < view.y + view.height / 2;
    this.moveTo(
      along(part.x, part.width, view.x, view.width, part.x + (part.width - view.width) / 2),
      along(part.y, part.height, view.y, view.height, isTopInView ? view.y : part.y - margin),
    );
  }
}
