const restMilliseconds = 300;

/**
 * Returns a setter for a transform that may change with every frame. Until it rests, an animation
 * holds it, so that the compositor only slides a picture. Changing a style instead, even with
 * will-change, has Chromium sort every card into layers again.
 */
export function glide(element: HTMLElement): (transform: string) => void {
  const effect = new KeyframeEffect(element, null, { duration: 1000, iterations: Infinity });
  const animation = new Animation(effect);
  let current = "";
  let resting: number | undefined;
  return (transform) => {
    if (transform === current) {
      return;
    }
    current = transform;
    effect.setKeyframes({ transform: [transform, transform] });
    animation.play();
    clearTimeout(resting);
    resting = setTimeout(() => {
      element.style.transform = transform;
      animation.cancel();
    }, restMilliseconds);
  };
}
