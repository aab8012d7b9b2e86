import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from '@dagrejs/dagre';
import type { TaskView } from '../../../src/teams/view';

export const NODE = { width: 176, height: 50 };

/** Past these a graph is a thicket, and laying it out would stall the page. */
const MOST_TASKS = 80;
const MOST_EDGES = 200;
/** An edge costs as much as a task for every rank that it crosses. */
const MOST_CROSSED_RANKS = 1500;

/** A usual space for the graph. The real one would make it flip as the panel is resized. */
const CANVAS = { width: 700, height: 620 };

export interface Layout {
  width: number;
  height: number;
  /** Top left corners. */
  nodes: (Point & { id: string })[];
  edges: { from: string; to: string; path: string }[];
}

type Shape = Pick<TaskView, 'id' | 'dependsOn'>;

/** Downwards or rightwards, whichever fits better. Absent where a graph would be unreadable. */
export function layOut(tasks: Shape[]): Layout | undefined {
  if (tasks.length === 0 || !isReadable(tasks)) return undefined;
  const excess = ({ width, height }: Layout) => Math.max(width / CANVAS.width, height / CANVAS.height);
  const down = layOutTowards(tasks, 'TB');
  if (excess(down) <= 1) return down;
  const right = layOutTowards(tasks, 'LR');
  return excess(right) < excess(down) ? right : down;
}

function isReadable(tasks: Shape[]): boolean {
  const edges = tasks.flatMap(({ id, dependsOn }) => dependsOn.map((from) => ({ from, to: id })));
  if (tasks.length > MOST_TASKS || edges.length > MOST_EDGES) return false;
  const ranks = new Map<string, number>();
  const rankOf = (id: string) => ranks.get(id) ?? 0;
  for (let round = 0; round < tasks.length; round++) {
    for (const { from, to } of edges) ranks.set(to, Math.max(rankOf(to), rankOf(from) + 1));
  }
  return edges.reduce((sum, { from, to }) => sum + rankOf(to) - rankOf(from), 0) <= MOST_CROSSED_RANKS;
}

function layOutTowards(tasks: Shape[], rankdir: 'TB' | 'LR'): Layout {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir, nodesep: 16, edgesep: 12, ranksep: 48, marginx: 16, marginy: 16 });
  // Dagre keeps nodes in plain objects, where an id such as `constructor` is already taken.
  const keyOf = (id: string) => `task ${id}`;
  for (const { id } of tasks) graph.setNode(keyOf(id), { ...NODE });
  const links = tasks.flatMap(({ id, dependsOn }) => [...new Set(dependsOn)].map((from) => ({ from, to: id })));
  // Dagre 3.1 puts the siblings that it meets last on the left.
  for (const { from, to } of links.toReversed()) graph.setEdge(keyOf(from), keyOf(to), {});
  layout(graph);

  const centreOf = (id: string): Point => {
    const { x = 0, y = 0 } = graph.node(keyOf(id));
    return { x, y };
  };
  const down = rankdir === 'TB';
  const half = down ? { x: 0, y: NODE.height / 2 } : { x: NODE.width / 2, y: 0 };
  const sides = ({ x, y }: Point): [Point, Point] => [
    { x: x - half.x, y: y - half.y },
    { x: x + half.x, y: y + half.y },
  ];
  const edges = links.map(({ from, to }) => {
    // Every second inner point is in a rank of tasks, which the edge must cross in a straight line.
    const { points = [] } = graph.edge(keyOf(from), keyOf(to));
    const crossings = points.slice(1, -1).filter((_point, index) => index % 2 === 1);
    const stops = [sides(centreOf(from))[1], ...crossings.flatMap(sides), sides(centreOf(to))[0]];
    return { from, to, path: curveThrough(stops, down) };
  });
  const nodes = tasks.map(({ id }) => {
    const { x, y } = centreOf(id);
    return { id, x: x - NODE.width / 2, y: y - NODE.height / 2 };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, nodes, edges };
}

/** An SVG path that is parallel to the graph's direction at every point, and ends straight for its arrowhead. */
function curveThrough(points: Point[], down: boolean): string {
  const steps = points.map((point, index) => {
    const last = points[index - 1];
    if (!last) return `M${point.x},${point.y}`;
    const lead = index === points.length - 1 ? 7 : 0;
    const { x, y } = down ? { x: point.x, y: point.y - lead } : { x: point.x - lead, y: point.y };
    const [midX, midY] = [(last.x + x) / 2, (last.y + y) / 2];
    const handles = down ? `${last.x},${midY} ${x},${midY}` : `${midX},${last.y} ${midX},${y}`;
    return `C${handles} ${x},${y} L${point.x},${point.y}`;
  });
  return steps.join(' ');
}
