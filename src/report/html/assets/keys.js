// The keys of the map and the panel.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_STEP_PX = 80;

// Along a tier, or to the nearest box in the tier above or below; one that is cabled, if any is.
function nodeBeside(map, box, right, down) {
  const tiers = [...map.frame.querySelectorAll('.tier')];
  const tier = tiers[tiers.indexOf(box.closest('.tier')) + down];
  const boxes = [...tier?.querySelectorAll('.box') ?? []];
  if (right) return map.nodes.get(boxes[boxes.indexOf(box) + right]);
  const peers = new Set(map.nodes.get(box).ports.map(port => port.peer?.node));
  const cabled = boxes.filter(each => peers.has(map.nodes.get(each)));
  const distance = each => Math.abs(each.getBoundingClientRect().left - box.getBoundingClientRect().left);
  return map.nodes.get((cabled.length ? cabled : boxes).sort((a, b) => distance(a) - distance(b))[0]);
}

// From a port, up and down go through its node's ports, right crosses the cable, and left goes to
// the node. From a host, they go to its first adapter, and from a folded adapter, to its switch.
function thingBeside(view, right, down) {
  const { chosen, map } = view;
  if (chosen && isHost(chosen)) return chosen.adapters[0].ports[0];
  if (chosen?.number) {
    if (down) return listedPorts(chosen.node)[listedPorts(chosen.node).indexOf(chosen) + down];
    return right > 0 ? chosen.peer : chosen.node.ports[0];
  }
  const box = view.chosenBox ?? document.activeElement.closest('.box');
  if (!box) return map.boxes.keys().next().value?.ports[0];
  const isFolded = chosen && !map.boxes.has(chosen.node);
  return (isFolded ? map.nodes.get(box) : nodeBeside(map, box, right, down))?.ports[0];
}

function takeKey(event, view, page) {
  const isForBrowser = event.ctrlKey || event.metaKey || event.altKey;
  if (isForBrowser || event.target.closest('#search, #matches')) return;
  const { key } = event;
  if (ARROWS[key] && event.shiftKey) {
    view.viewport.panBy(...ARROWS[key].map(sign => sign * PAN_STEP_PX));
  } else if (ARROWS[key]) {
    const next = thingBeside(view, ...ARROWS[key]);
    if (next) page.moveTo(addressOf(next));
  } else if (key === '+' || key === '=' || key === '-') {
    view.viewport.zoomBy(key === '-' ? 0.5 : 2);
  } else if (key === '0') {
    view.viewport.fit();
  } else {
    return;
  }
  event.preventDefault();
}

