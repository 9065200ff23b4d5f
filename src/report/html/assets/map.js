// Draws the cables between the boxes that the page already has, wherever they have flowed to.

const MOST_SINGLE_CABLES = 600; // pairs of boxes; past it, one line joins each pair of groups
const MOST_SIGNED_CABLES = 40;
const MOST_SIGNED_MISSING = 8;
const MOST_MARKED_CABLES = 1000;

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

// From the foot of the upper rectangle to the top of the lower; over the top if they are level.
function curveBetween(one, other) {
  const [upper, lower] = one.top <= other.top ? [one, other] : [other, one];
  const [x1, x2, y2] = [upper.middle, lower.middle, lower.top];
  if (lower.top < upper.bottom) {
    const isLoop = x1 === x2;
    const rise = isLoop ? 40 : Math.min(40, 20 + Math.abs(x2 - x1) / 8);
    const spread = isLoop ? 55 : 0;
    return {
      d: `M${x1},${upper.top}C${x1 - spread},${upper.top - rise} ${x2 + spread},${y2 - rise} ${x2},${y2}`,
      x: (x1 + x2) / 2,
      y: (upper.top + y2) / 2 - 0.75 * rise,
    };
  }
  const y1 = upper.bottom;
  return { d: `M${x1},${y1}L${x2},${y2}`, x: (x1 + x2) / 2, y: (y1 + y2) / 2 };
}

// The first value given for each pair of things, whichever way round.
class Pairs {
  #numbers = new Map();
  all = new Map();

  add(one, other, value) {
    for (const thing of [one, other]) {
      if (!this.#numbers.has(thing)) this.#numbers.set(thing, this.#numbers.size);
    }
    const [a, b] = [this.#numbers.get(one), this.#numbers.get(other)];
    const key = Math.min(a, b) * 2 ** 20 + Math.max(a, b);
    if (!this.all.has(key)) this.all.set(key, { one, other, value });
  }
}

class FabricMap {
  constructor(fabric, frame) {
    this.frame = frame;
    this.boxes = new Map([...frame.querySelectorAll('.box')].map(
      box => [thingAt(fabric, box.getAttribute('href')).node, box]));
    this.nodes = new Map([...this.boxes].map(([node, box]) => [box, node]));
    this.findCables();
    this.findMarked(fabric.marks);
    frame.classList.toggle('bundled', this.isBundled);
    const top = frame.querySelector('.tier');
    frame.classList.toggle('arched', [...this.cables, ...this.marked].some(
      ({ one, other }) => top.contains(one) && top.contains(other)));
  }

  get hint() {
    return `${this.isBundled ? 'A grey line stands for all the cables between two groups. ' : ''
    }Click a switch or a marked cable to see its ports.`;
  }

  findCables() {
    const [ofBoxes, ofGroups] = [new Pairs(), new Pairs()];
    for (const [node, box] of this.boxes) {
      for (const port of node.ports) {
        const far = this.boxes.get(peerOf(port)?.node);
        if (!far) continue;
        ofBoxes.add(box, far);
        if (!node.isSwitch || !port.peer.node.isSwitch || box.parentNode === far.parentNode) continue;
        ofGroups.add(box.parentNode, far.parentNode);
      }
    }
    this.isBundled = ofBoxes.all.size > MOST_SINGLE_CABLES;
    this.cables = [...(this.isBundled ? ofGroups : ofBoxes).all.values()];
  }

  // Marks come worst first, so each pair of boxes keeps its worst. A missing cable needs no finding.
  findMarked(marks) {
    const pairs = new Pairs();
    const missing = [...this.boxes.keys()].flatMap(node => node.ports.filter(port => port.isMissing))
      .map(port => ({ severity: 'info', rule: 'missing', ends: [port, port.peer], isMissing: true }));
    for (const mark of [...marks.filter(each => each.severity !== 'info'), ...missing]) {
      const [box, far] = mark.ends.map(end => this.boxes.get(end.node));
      if (box && far) pairs.add(box, far, mark);
    }
    this.marked = [...pairs.all.values()].slice(0, MOST_MARKED_CABLES).reverse();
  }

  // A node's own box, or those of the switches that it is folded into.
  boxesOf(node) {
    if (this.boxes.has(node)) return [this.boxes.get(node)];
    return node.ports.map(port => this.boxes.get(port.peer?.node)).filter(Boolean);
  }

  // All else is dimmed, but for the boxes that it has cables to.
  choose(thing) {
    this.chosen = thing && !isHost(thing) ? thing : undefined;
    const nodes = thing ? nodesOf(thing) : [];
    this.chosenBoxes = new Set(nodes.flatMap(node => this.boxesOf(node)));
    const ports = this.chosen?.number ? [this.chosen] : nodes.flatMap(node => node.ports);
    const cabled = new Set(ports.map(port => this.boxes.get(port.peer?.node)));
    this.frame.classList.toggle('choosing', this.chosenBoxes.size > 0);
    for (const box of this.boxes.values()) {
      box.classList.toggle('chosen', this.chosenBoxes.has(box));
      box.classList.toggle('cabled', cabled.has(box));
    }
  }

  // Null ends the search.
  showMatches(nodes) {
    this.frame.classList.toggle('searching', nodes !== null);
    const lit = new Set((nodes ?? []).flatMap(node => this.boxesOf(node)));
    for (const box of this.boxes.values()) box.classList.toggle('match', lit.has(box));
  }

  // Slides each host as near to its switch as its neighbours allow, if all are on one line.
  placeHosts() {
    const hosts = [...this.boxes].filter(([node]) => !node.isSwitch);
    for (const [, box] of hosts) box.style.left = '';
    const spots = hosts.map(([node, box]) => {
      const { left, width, top, bottom } = box.getBoundingClientRect();
      const uplink = node.ports.find(port => port.peer?.node.isSwitch)?.peer.node;
      const above = (this.boxes.get(uplink) ?? box).getBoundingClientRect();
      return { box, left, width, top, bottom, to: above.left + (above.width - width) / 2 };
    });
    if (!spots.length || spots.some(spot => spot.top >= spots[0].bottom)) return;
    const row = spots[0].box.parentNode.getBoundingClientRect();
    const gap = Math.min(14, (row.width - spots.reduce((sum, spot) => sum + spot.width, 0)) / spots.length);
    spots.reduce((free, spot) => (spot.to = Math.max(spot.to, free)) + spot.width + gap, row.left);
    spots.reduceRight((free, spot) => (spot.to = Math.min(spot.to, free - spot.width)) - gap, row.right);
    for (const { box, left, to } of spots) box.style.left = `${to - left}px`;
  }

  draw(origin) {
    this.placeHosts();
    const measure = thing => {
      const { left, width, top, bottom } = thing.getBoundingClientRect();
      return { middle: left + width / 2 - origin.left, top: top - origin.top, bottom: bottom - origin.top };
    };
    const curve = (one, other) => curveBetween(measure(one), measure(other));
    const [sound, chosen, marked] = [this.soundLines(curve), this.chosenLines(curve), this.markedLines(curve)];
    byId('behind').replaceChildren(...sound, ...(this.isBundled ? [] : chosen));
    renewChildren(byId('front'), [...(this.isBundled ? chosen : []), ...marked]);
  }

  // The more lines meet at a line's ends, the fainter it is.
  soundLines(curve) {
    const lines = new Map();
    for (const end of this.cables.flatMap(({ one, other }) => [one, other])) {
      lines.set(end, (lines.get(end) ?? 0) + 1);
    }
    return this.cables.map(({ one, other }) => {
      const crowd = Math.sqrt(lines.get(one) * lines.get(other));
      return shape('path', {
        d: curve(one, other).d,
        opacity: Math.max(0.2, Math.min(0.6, 3 / crowd)),
        'stroke-width': this.isBundled ? 1 + 12 / crowd ** 2 : 1,
      });
    });
  }

  chosenLines(curve) {
    const box = this.boxes.get(this.chosen?.node);
    if (!box) return [];
    const ports = this.chosen.number ? [this.chosen] : this.chosen.node.ports;
    const ends = new Set(ports.map(port => this.boxes.get(peerOf(port)?.node)).filter(Boolean));
    return [...ends].map(far => shape('path', { class: 'chosen', d: curve(box, far).d }));
  }

  touchesChosen(one, other) {
    return this.chosenBoxes.has(one) || this.chosenBoxes.has(other);
  }

  markedLines(curve) {
    const crowded = this.marked.length > MOST_SIGNED_CABLES;
    const missing = this.marked.filter(({ value }) => value.isMissing).length;
    return this.marked.map(({ one, other, value: mark }) => {
      const { d, x, y } = curve(one, other);
      const classes = [mark.severity, mark.isMissing && 'missing', crowded && 'crowded',
        this.touchesChosen(one, other) && 'cabled'];
      // The box of a node that is gone has the sign for all its cables.
      const hasSign = !mark.isMissing || (missing <= MOST_SIGNED_MISSING && !mark.ends.some(end => end.node.isGone));
      return shape('g', { class: classes.filter(Boolean).join(' ') }, shape('a', { href: addressOf(mark.ends[0]) },
        shape('title', {}, `${mark.rule}: ${mark.ends.map(nameOf).join(' \u2194 ')}`),
        !crowded && shape('path', { class: 'target-area', d }),
        shape('path', { d }),
        hasSign && shape('circle', { cx: x, cy: y, r: 9 }),
        hasSign && shape('text', { x, y }, SIGNS[mark.isMissing ? 'missing' : mark.severity])));
    });
  }
}

