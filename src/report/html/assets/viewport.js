// Zoom, pan and print of the map. The boxes lie on a plane, which is moved as a whole. The cables
// are drawn in the plane's coordinates, and are seen through the same window.

const MOST_ZOOM = 10;
const ZOOM_THAT_NAMES = 4; // where the name in a square can be read
const PRINT_LAYOUT_PX = 1152; // as in the widest window
const PAPER_PX = { width: 680, height: 860 }; // fits A4 and Letter

class Viewport {
  #place = { k: 1, x: 0, y: 0 };

  constructor(onMove, onResize) {
    [this.frame, this.plane] = [byId('map'), byId('plane')];
    this.onMove = onMove;
    this.target = d3.select(this.frame);
    this.zoom = d3.zoom().scaleExtent([1, MOST_ZOOM]).clickDistance(4).duration(0)
      .filter(() => this.#takes(window.event))
      .on('zoom', () => {
        this.#place = d3.zoomTransform(this.frame);
        this.show();
      });
    this.target.call(this.zoom);
    byId('zoom-in').addEventListener('click', () => this.zoomBy(2));
    byId('zoom-out').addEventListener('click', () => this.zoomBy(0.5));
    byId('zoom-fit').addEventListener('click', () => this.fit());
    this.frame.addEventListener('focusin', ({ target }) => {
      if (target.matches('.box:focus-visible')) this.panTo(target);
    });
    new ResizeObserver(onResize).observe(this.plane);
    addEventListener('beforeprint', () => {
      this.isPrinting = true;
      onResize();
    });
    // The layout may be the paper's until the next frame.
    addEventListener('afterprint', () => {
      this.isPrinting = false;
      requestAnimationFrame(onResize);
    });
  }

  get isZoomed() {
    return this.#place.k > 1;
  }

  // The plain wheel scrolls the page, and so does one finger on the whole map.
  #takes(event) {
    if (event.type === 'wheel') return event.ctrlKey || event.metaKey;
    if (event.type === 'touchstart') return this.isZoomed || event.touches.length > 1;
    return !event.button;
  }

  // Calls `draw` while the plane is neither scaled nor moved, so that it can measure the boxes.
  // No script runs once the browser has laid out the paper, so for print the plane has a fixed width
  // and is scaled down: the boxes cannot flow away from their cables.
  redraw(draw) {
    this.frame.classList.toggle('printing', Boolean(this.isPrinting));
    this.plane.style.width = this.isPrinting ? `${PRINT_LAYOUT_PX}px` : '';
    this.plane.style.transform = this.frame.style.width = this.frame.style.height = '';
    const origin = this.plane.getBoundingClientRect();
    this.size = origin;
    draw(origin);
    const whole = [[0, 0], [origin.width, origin.height]];
    if (!this.isPrinting) this.zoom.extent(whole).translateExtent(whole).translateBy(this.target, 0, 0);
    this.show();
  }

  show() {
    const { width, height } = this.size;
    const onPaper = { k: Math.min(PAPER_PX.width / width, PAPER_PX.height / height), x: 0, y: 0 };
    const { k, x, y } = this.isPrinting ? onPaper : this.#place;
    const part = this.isPrinting ? 1 : 1 / k;
    this.plane.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
    this.frame.style.width = this.isPrinting ? `${k * width}px` : '';
    this.frame.style.height = this.isPrinting ? `${k * height}px` : '';
    for (const svg of [byId('behind'), byId('front')]) {
      svg.setAttribute('viewBox', [-x / k, -y / k, width * part, height * part].join(' '));
    }
    byId('front').style.setProperty('--part', part);
    this.frame.classList.toggle('zoomed', k > 1);
    this.frame.classList.toggle('near', k >= ZOOM_THAT_NAMES);
    this.onMove();
  }

  // About what is chosen, if that is in view.
  zoomBy(factor) {
    const box = this.frame.querySelector('.box.chosen');
    this.zoom.scaleBy(this.target, factor, box && this.holds(box) ? this.#middleOf(box) : undefined);
    if (box) this.panTo(box);
  }

  fit() {
    this.zoom.scaleTo(this.target, 1);
  }

  panBy(right, down) {
    this.zoom.translateBy(this.target, -right / this.#place.k, -down / this.#place.k);
  }

  #middleOf(box) {
    const [inner, outer] = [box, this.frame].map(each => each.getBoundingClientRect());
    return [inner.left + inner.width / 2 - outer.left, inner.top + inner.height / 2 - outer.top];
  }

  holds(box) {
    const [inner, outer] = [box, this.frame].map(each => each.getBoundingClientRect());
    return inner.left >= outer.left && inner.right <= outer.right &&
      inner.top >= outer.top && inner.bottom <= outer.bottom;
  }

  panTo(box) {
    if (this.holds(box)) return;
    const [x, y] = this.#middleOf(box);
    this.panBy(x - this.size.width / 2, y - this.size.height / 2);
  }
}

