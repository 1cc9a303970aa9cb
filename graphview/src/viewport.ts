import type { Box, Point } from "./geometry";
import { glide } from "./glide";

const scales = { least: 0.03, far: 0.45, most: 2 };
const margin = 24;
/** A press that moves less than this is a click. */
const dragThreshold = 4;

/** Pans and zooms a world within a stage. */
export class Viewport {
  private x = 0;
  private y = 0;
  private scale = 1;
  private readonly transform: (transform: string) => void;

  constructor(
    private readonly stage: HTMLElement,
    private readonly world: HTMLElement,
    private readonly moved: () => void,
  ) {
    this.transform = glide(world);
    stage.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    stage.addEventListener("pointerdown", (event) => this.drag(event));
  }

  /** The part of the world that is in sight. */
  get sight(): Box {
    const { x, y, scale, stage } = this;
    return { x: -x / scale, y: -y / scale, width: stage.clientWidth / scale, height: stage.clientHeight / scale };
  }

  /** Moves the sight, in the world's units. */
  shift(dx: number, dy: number): void {
    this.place(this.x - dx * this.scale, this.y - dy * this.scale, this.scale);
  }

  zoom(factor: number, about: Point = { x: this.stage.clientWidth / 2, y: this.stage.clientHeight / 2 }): void {
    const scale = Math.min(Math.max(this.scale * factor, scales.least), scales.most);
    const ratio = scale / this.scale;
    this.place(about.x - (about.x - this.x) * ratio, about.y - (about.y - this.y) * ratio, scale);
  }

  centre(box: Box, scale = this.scale): void {
    const { clientWidth, clientHeight } = this.stage;
    this.place(clientWidth / 2 - (box.x + box.width / 2) * scale, clientHeight / 2 - (box.y + box.height / 2) * scale, scale);
  }

  scaleToFit(box: Box): number {
    const { clientWidth, clientHeight } = this.stage;
    return Math.max(Math.min((clientWidth - 2 * margin) / box.width, (clientHeight - 2 * margin) / box.height, 1.1), scales.least);
  }

  fit(box: Box): void {
    this.centre(box, this.scaleToFit(box));
  }

  /** Shows a box at a readable size, with as much of its surroundings as fits. */
  frame(box: Box, surroundings: Box, scale = this.scale): void {
    this.centre(box, scale);
    const { sight } = this;
    const pad = margin / scale;
    const slack = (start: "x" | "y", length: "width" | "height") => {
      const before = surroundings[start] - pad - sight[start];
      const after = surroundings[start] + surroundings[length] + pad - sight[start] - sight[length];
      return before > after ? (before + after) / 2 : Math.min(Math.max(0, before), after);
    };
    this.shift(slack("x", "width"), slack("y", "height"));
  }

  /** Moves no further than it takes to bring a box into sight. */
  reveal(box: Box): void {
    const { sight } = this;
    const pad = margin / 2 / this.scale;
    const needed = (start: "x" | "y", length: "width" | "height") =>
      Math.min(box[start] - pad - sight[start], Math.max(0, box[start] + box[length] + pad - sight[start] - sight[length]));
    this.shift(needed("x", "width"), needed("y", "height"));
  }

  get far(): boolean {
    return this.scale < scales.far;
  }

  private place(x: number, y: number, scale: number): void {
    [this.x, this.y, this.scale] = [x, y, scale];
    this.transform(`translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale})`);
    this.world.classList.toggle("far", this.far);
    this.moved();
  }

  private wheel(event: WheelEvent): void {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 24;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    // A pinch arrives as a wheel with Ctrl.
    if (event.ctrlKey || event.metaKey) {
      const { left, top } = this.stage.getBoundingClientRect();
      this.zoom(Math.exp(-Math.min(Math.max(dy, -25), 25) / 100), { x: event.clientX - left, y: event.clientY - top });
    } else if (event.shiftKey && dx === 0) {
      this.place(this.x - dy, this.y, this.scale);
    } else {
      this.place(this.x - dx, this.y - dy, this.scale);
    }
  }

  private drag(down: PointerEvent): void {
    if (down.button > 1) {
      return;
    }
    const start = { x: this.x - down.clientX, y: this.y - down.clientY };
    const released = new AbortController();
    const { signal } = released;
    let dragged = false;
    const move = (event: PointerEvent) => {
      dragged ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > dragThreshold;
      if (dragged) {
        this.stage.setPointerCapture(down.pointerId);
        this.place(start.x + event.clientX, start.y + event.clientY, this.scale);
      }
    };
    const swallowClick = (event: Event) => {
      if (dragged) {
        event.stopPropagation();
      }
    };
    const release = () => {
      removeEventListener("pointermove", move);
      setTimeout(() => released.abort()); // after the click that ends a drag
    };
    addEventListener("pointermove", move);
    addEventListener("click", swallowClick, { capture: true, signal });
    addEventListener("pointerup", release, { signal });
    addEventListener("pointercancel", release, { signal });
  }
}
