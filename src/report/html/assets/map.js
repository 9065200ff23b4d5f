// Draws the cables between the boxes that the page already has, wherever they have flowed to.

const MOST_SINGLE_CABLES = 600; // pairs of boxes; past it, one line joins each pair of groups
const MOST_SIGNED_CABLES = 40;
const MOST_MARKED_CABLES = 1000;

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

// From the foot of the upper rectangle to the top of the lower; over the top if they are level.
function curveBetween(one, other) {
  const [upper, lower] = one.top <= other.top ? [one, other] : [other, one];
  const [x1, x2, y2] = [upper.middle, lower.middle, lower.top];
  if (lower.top < upper.bottom) {
    const rise = Math.min(38, 20 + Math.abs(x2 - x1) / 8);
    const spread = x1 === x2 ? 22 : 0;
    return {
      d: `M${x1},${upper.top}C${x1 - spread},${upper.top - rise} ${x2 + spread},${y2 - rise} ${x2},${y2}`,
      x: (x1 + x2) / 2,
      y: (upper.top + y2) / 2 - 0.75 * rise,
    };
  }
  const y1 = upper.bottom;
  return { d: `M${x1},${y1}L${x2},${y2}`, x: (x1 + x2) / 2, y: (y1 + y2) / 2 };
}

// Counts how often each pair of things is joined, whichever way round.
class Pairs {
  #numbers = new Map();
  all = new Map();

  add(one, other, value) {
    for (const thing of [one, other]) {
      if (!this.#numbers.has(thing)) this.#numbers.set(thing, this.#numbers.size);
    }
    const [a, b] = [this.#numbers.get(one), this.#numbers.get(other)];
    const key = Math.min(a, b) * 2 ** 20 + Math.max(a, b);
    if (!this.all.has(key)) this.all.set(key, { one, other, value, count: 0 });
    this.all.get(key).count += 1;
  }
}

class FabricMap {
  constructor(fabric, frame) {
    this.frame = frame;
    this.boxes = new Map([...frame.querySelectorAll('.box')].map(
      box => [portAt(fabric, box.getAttribute('href')).node, box]));
    this.behind = frame.appendChild(shape('svg', { class: 'behind', 'aria-hidden': 'true' }));
    this.front = frame.appendChild(shape('svg', {}));
    this.findCables();
    this.findMarked(fabric.marks);
    this.draw();
    new ResizeObserver(() => this.draw()).observe(frame);
  }

  findCables() {
    const [ofBoxes, ofGroups] = [new Pairs(), new Pairs()];
    for (const [node, box] of this.boxes) {
      for (const port of node.ports) {
        const far = this.boxes.get(port.peer?.node);
        if (!far) continue;
        ofBoxes.add(box, far);
        if (box.parentNode !== far.parentNode) ofGroups.add(box.parentNode, far.parentNode);
      }
    }
    this.isBundled = ofBoxes.all.size > MOST_SINGLE_CABLES;
    this.cables = [...(this.isBundled ? ofGroups : ofBoxes).all.values()];
  }

  // Marks come worst first, so each pair of boxes keeps its worst.
  findMarked(marks) {
    const pairs = new Pairs();
    for (const mark of marks) {
      const [box, far] = mark.ends.map(end => this.boxes.get(end.node));
      if (box && far && mark.severity !== 'info') pairs.add(box, far, mark);
    }
    this.marked = [...pairs.all.values()].slice(0, MOST_MARKED_CABLES).reverse();
  }

  // A node's own box, or those of the switches that it is folded into.
  boxesOf(node) {
    if (this.boxes.has(node)) return [this.boxes.get(node)];
    return node.ports.map(port => this.boxes.get(port.peer?.node)).filter(Boolean);
  }

  choose(port) {
    this.chosen = port;
    for (const box of this.frame.querySelectorAll('.box.chosen')) box.classList.remove('chosen');
    for (const box of port ? this.boxesOf(port.node) : []) box.classList.add('chosen');
    this.draw();
  }

  // Null ends the search.
  showMatches(nodes) {
    this.frame.classList.toggle('searching', nodes !== null);
    const lit = new Set((nodes ?? []).flatMap(node => this.boxesOf(node)));
    for (const box of this.boxes.values()) box.classList.toggle('match', lit.has(box));
  }

  draw() {
    const origin = this.behind.getBoundingClientRect();
    const measure = thing => {
      const { left, width, top, bottom } = thing.getBoundingClientRect();
      return { middle: left + width / 2 - origin.left, top: top - origin.top, bottom: bottom - origin.top };
    };
    const curve = (one, other) => curveBetween(measure(one), measure(other));
    const [sound, chosen, marked] = [this.soundLines(curve), this.chosenLines(curve), this.markedLines(curve)];
    this.behind.replaceChildren(...sound, ...(this.isBundled ? [] : chosen));
    this.front.replaceChildren(...(this.isBundled ? chosen : []), ...marked);
  }

  soundLines(curve) {
    const most = this.cables.reduce((count, cable) => Math.max(count, cable.count), 1);
    const opacity = Math.max(0.18, Math.min(0.7, 5 / Math.sqrt(this.cables.length)));
    const thickest = this.isBundled && this.cables.length < 100 ? 8 : 0;
    return this.cables.map(({ one, other, count }) => shape('path', {
      d: curve(one, other).d,
      opacity: thickest ? 0.3 : opacity,
      'stroke-width': 1 + thickest * count / most,
    }));
  }

  chosenLines(curve) {
    const box = this.boxes.get(this.chosen?.node);
    if (!box) return [];
    const ports = this.chosen.number ? [this.chosen] : this.chosen.node.ports;
    const ends = new Set(ports.map(port => this.boxes.get(port.peer?.node)).filter(Boolean));
    return [...ends].map(far => shape('path', { class: 'chosen', d: curve(box, far).d }));
  }

  markedLines(curve) {
    const crowded = this.marked.length > MOST_SIGNED_CABLES ? ' crowded' : '';
    return this.marked.map(({ one, other, value: mark }) => {
      const { d, x, y } = curve(one, other);
      return shape('g', { class: mark.severity + crowded }, shape('a', { href: addressOf(mark.ends[0]) },
        shape('title', {}, `${mark.rule}: ${mark.ends.map(nameOf).join(' \u2194 ')}`),
        !crowded && shape('path', { class: 'target-area', d }),
        shape('path', { d }),
        shape('circle', { cx: x, cy: y, r: 9 }),
        shape('text', { x, y }, SIGNS[mark.severity])));
    });
  }
}

