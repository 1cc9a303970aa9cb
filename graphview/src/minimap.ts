import { classes, div, fill, svg } from "./dom";
import type { Box } from "./geometry";
import { glide } from "./glide";
import type { Layout } from "./layout";

/** The whole graph in small, shown while some of it is out of sight. */
export class Minimap {
  private readonly picture = svg("svg", { preserveAspectRatio: "none" });
  private readonly frame = div("sight");
  private readonly moveFrame = glide(this.frame);
  private readonly area = div("area", this.picture, this.frame);
  readonly element = div("minimap", this.area);
  private bounds: Box | undefined;

  constructor(goTo: (box: Box) => void) {
    this.element.hidden = true;
    const steer = (event: PointerEvent) => {
      if (this.bounds && event.buttons === 1) {
        this.element.setPointerCapture(event.pointerId);
        const { left, top, width, height } = this.area.getBoundingClientRect();
        const x = this.bounds.x + ((event.clientX - left) / width) * this.bounds.width;
        goTo({ x, y: this.bounds.y + ((event.clientY - top) / height) * this.bounds.height, width: 0, height: 0 });
      }
    };
    this.element.addEventListener("pointerdown", steer);
    this.element.addEventListener("pointermove", steer);
  }

  draw(layout: Layout): void {
    const { x, y, width, height } = (this.bounds = layout.bounds);
    const { cards, lit } = layout.scene;
    this.picture.setAttribute("viewBox", [x, y, width, height].join(" "));
    const marks = [...cards.values()].map(({ card, root }) =>
      svg("rect", { class: classes((root || card.rows.some((row) => lit?.rows.has(row))) && "marked"), ...layout.box(card) }),
    );
    fill(this.picture, ...marks);
  }

  track(sight: Box): void {
    if (!this.bounds) {
      return;
    }
    const { x, y, width, height } = this.bounds;
    const share = (value: number) => Math.min(Math.max(value, 0), 1);
    const [left, top] = [share((sight.x - x) / width), share((sight.y - y) / height)];
    const [across, down] = [share((sight.x + sight.width - x) / width) - left, share((sight.y + sight.height - y) / height) - top];
    this.element.toggleAttribute("hidden", across > 0.95 && down > 0.95);
    this.moveFrame(`translate(${100 * left}%, ${100 * top}%) scale(${across}, ${down})`);
  }
}
