// The map, the search and the panel together. It outlives the data, which a live page renews.

class FabricView {
  constructor(page) {
    this.viewport = new Viewport(() => this.placeCallout(), () => this.draw());
    this.search = new Search(nodes => this.map.showMatches(nodes));
    this.panel = byId('inspector');
    byId('tools').hidden = false;
    byId('fabric').addEventListener('keydown', event => takeKey(event, this, page));
  }

  load(data) {
    this.fabric = readFabric(data);
    this.map = new FabricMap(this.fabric, byId('map'));
    this.search.load(this.fabric);
    showIn(byId('map-hint'), this.map.hint,
      ' Ctrl and the wheel zoom, and dragging pans. The arrow keys move the selection, and Escape closes the panel.');
  }

  draw() {
    this.viewport.redraw(origin => this.map.draw(origin));
  }

  // Returns what the address names, if anything.
  choose(address) {
    this.chosen = thingAt(this.fabric, address);
    this.map.choose(this.chosen);
    this.panel.hidden = !this.chosen;
    showIn(this.panel, this.chosen && panelOf(this.fabric, this.chosen));
    this.draw();
    return this.chosen;
  }

  get chosenBox() {
    return this.chosen && nodesOf(this.chosen).flatMap(node => this.map.boxesOf(node))[0];
  }

  // Names what is chosen, at its box.
  placeCallout() {
    const [callout, box] = [byId('callout'), this.chosenBox];
    callout.hidden = !box;
    if (!box) return;
    const isFolded = nodesOf(this.chosen).every(node => this.map.boxes.get(node) !== box);
    showIn(callout, nameOf(this.chosen), isFolded && `, on ${box.querySelector('span').firstChild.data.trim()}`);
    const [at, frame] = [box, byId('map')].map(each => each.getBoundingClientRect());
    const between = (least, value, most) => Math.max(least, Math.min(value, most));
    const above = at.top - frame.top - callout.offsetHeight - 8;
    const left = at.left + (at.width - callout.offsetWidth) / 2 - frame.left;
    callout.style.left = `${between(2, left, frame.width - callout.offsetWidth - 2)}px`;
    callout.style.top = `${between(2, above > 0 ? above : at.bottom - frame.top + 8, frame.height - callout.offsetHeight - 2)}px`;
  }

  // Brings what is chosen between the bar and the panel, with the whole map if that fits.
  reveal() {
    if (!this.chosen) return;
    this.panel.scrollTop = 0;
    this.panel.focus({ preventScroll: true });
    const box = this.chosenBox;
    if (box) this.viewport.panTo(box);
    const [top, bottom] = [byId('bar').offsetHeight, innerHeight - this.panel.offsetHeight];
    const frame = byId('map').getBoundingClientRect();
    const margin = 40;
    const { top: from, bottom: to } = box?.getBoundingClientRect() ?? frame;
    const fits = frame.height < bottom - top;
    const wanted = fits ? frame : { top: from - margin, bottom: to + margin };
    if (wanted.top >= top && wanted.bottom <= bottom) return;
    const centred = (wanted.top + wanted.bottom - top - bottom) / 2;
    const [mapAtTop, mapAtBottom] = [frame.top - top - 4, frame.bottom - bottom + 4];
    scrollBy(0, fits ? mapAtTop : Math.max(mapAtTop, Math.min(centred, mapAtBottom)));
  }

  releaseFocus() {
    if (this.panel.contains(document.activeElement)) (this.chosenBox ?? byId('map')).focus({ preventScroll: true });
  }

  leaveSearch() {
    return byId('tools').contains(document.activeElement) && this.search.clear();
  }

  escape() {
    if (this.search.clear()) return true;
    const wasZoomed = this.viewport.isZoomed;
    this.viewport.fit();
    return wasZoomed;
  }
}

