// Only in pages with ports' verdicts. It wraps what the scripts before it define, so that other
// pages carry none of it.
//
//   grades    [name, sign, words], from best to worst
//   verdicts  for each node, a character for each port: its grade's number, or "-" for none

const GRADES = {};

const readFabricAlone = readFabric;
readFabric = data => {
  const grades = data.grades.map(([name, sign, words], rank) => (GRADES[name] = { name, sign, words, rank }));
  const fabric = readFabricAlone(data);
  fabric.nodes.forEach((node, index) => {
    for (const port of node.ports) port.grade = grades[data.verdicts[index][port.number]];
  });
  return fabric;
};

// The output ports that one drawn line stands for, at both ends of its cables.
class Strand {
  #hasPass = false;

  add(port) {
    for (const end of [port, port.peer]) {
      if (!end.grade) continue;
      this.#hasPass ||= end.grade === GRADES.pass;
      if (!this.worst || end.grade.rank > this.worst.grade.rank) this.worst = end;
    }
    return this;
  }

  get grade() {
    const grade = this.worst?.grade ?? GRADES.untested;
    return grade === GRADES.untested && this.#hasPass ? GRADES.partial : grade;
  }
}

// A strand for each pair of boxes or of groups, whichever way round.
class Strands {
  #byEnds = new Map();
  #all = [];

  between(one, other) {
    return this.#byEnds.get(one)?.get(other);
  }

  add(one, other, port) {
    if (!this.between(one, other)) {
      const strand = new Strand();
      for (const [from, to] of [[one, other], [other, one]]) {
        if (!this.#byEnds.has(from)) this.#byEnds.set(from, new Map());
        this.#byEnds.get(from).set(to, strand);
      }
      this.#all.push({ one, other, strand });
    }
    this.between(one, other).add(port);
  }

  worstLast() {
    return this.#all.sort((a, b) => a.strand.grade.rank - b.strand.grade.rank);
  }
}

// The cables to draw one by one. If a grade has too many, only the cables to hosts are drawn,
// because drawing just some of the others would make one part of the fabric look worse than
// another.
function suspectAmong(cables) {
  const from = least => cables.filter(({ strand: { grade, worst } }) => {
    if (grade.rank < GRADES.inconclusive.rank) return false;
    return grade.rank >= least || !worst.node.isSwitch || !worst.peer.node.isSwitch;
  });
  return [GRADES.inconclusive.rank, GRADES.fail.rank].map(from)
    .find(some => some.length <= MOST_MARKED_CABLES) ?? from(Infinity);
}

FabricMap = class extends FabricMap {
  get hint() {
    return `${this.isBundled ? 'A line between two groups stands for all the cables between them. ' : ''
    }Click a switch or a marked cable to see its ports' verdicts.`;
  }

  findCables() {
    super.findCables();
    const [ofBoxes, ofGroups] = [new Strands(), new Strands()];
    for (const [node, box] of this.boxes) {
      for (const port of node.ports) {
        const far = this.boxes.get(port.peer?.node);
        if (!far) continue;
        ofBoxes.add(box, far, port);
        if (this.isBundled) ofGroups.add(box.parentNode, far.parentNode, port);
      }
    }
    for (const cable of this.cables) {
      cable.grade = (this.isBundled ? ofGroups : ofBoxes).between(cable.one, cable.other).grade;
    }
    // The worst are drawn last, on top.
    this.cables.sort((a, b) => a.grade.rank - b.grade.rank);
    this.suspect = suspectAmong(ofBoxes.worstLast());
  }

  // Among passes, a line that is not one must not fade into the crowd.
  soundLines(curve) {
    const lines = super.soundLines(curve);
    const others = this.cables.filter(({ grade }) => grade !== GRADES.pass).length;
    this.cables.forEach(({ grade }, i) => {
      lines[i].dataset.verdict = grade.name;
      if (grade === GRADES.pass) return;
      lines[i].setAttribute('opacity', others > MOST_SIGNED_CABLES ? 0.5 : 1);
      if (!this.isBundled && others <= MOST_SIGNED_CABLES) lines[i].setAttribute('stroke-width', 1.5);
    });
    return lines;
  }

  chosenLines(curve) {
    const box = this.boxes.get(this.chosen?.node);
    if (!box) return [];
    const strands = new Strands();
    for (const port of this.chosen.number ? [this.chosen] : this.chosen.node.ports) {
      const far = this.boxes.get(peerOf(port)?.node);
      if (far) strands.add(box, far, port);
    }
    return strands.worstLast().map(({ other, strand }) => shape(
      'path', { class: 'chosen', 'data-verdict': strand.grade.name, d: curve(box, other).d }));
  }

  // Failed and inconclusive cables are drawn singly, under the findings' marks.
  markedLines(curve) {
    const crowded = this.suspect.length > MOST_SIGNED_CABLES;
    const lines = this.suspect.map(({ one, other, strand: { grade, worst } }) => {
      const { d, x, y } = curve(one, other);
      const classes = `${crowded ? 'crowded' : ''} ${this.touchesChosen(one, other) ? 'cabled' : ''}`;
      return shape('g', { class: classes, 'data-verdict': grade.name },
        shape('a', { href: addressOf(worst) },
          shape('title', {}, `${grade.words}: ${nameOf(worst)} \u2192 ${nameOf(worst.peer)}`),
          !crowded && shape('path', { class: 'target-area', d }),
          shape('path', { 'data-verdict': grade.name, d }),
          shape('circle', { cx: x, cy: y, r: 9 }),
          shape('text', { x, y }, grade.sign)));
    });
    return [...lines, ...super.markedLines(curve)];
  }
};

function verdictOf(port) {
  const grade = port?.grade;
  return grade && element('span', { 'data-verdict': grade.name }, `${grade.sign} ${grade.words}`);
}

const portColumnsAlone = portColumns;
portColumns = () => [['verdict', verdictOf], ['far end', port => verdictOf(port.peer)], ...portColumnsAlone()];

const portDetailsAlone = portDetails;
portDetails = (fabric, port) => {
  const [findings, table] = portDetailsAlone(fabric, port);
  const ends = port.peer ? [port, port.peer] : [port];
  table.querySelector('tr').after(rowOf(['verdict', ...ends.map(end => verdictOf(end) ?? '-')]));
  return [findings, table];
};

