import "reactflow/dist/base.css";
import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactElement,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import ReactFlow, {
  Background,
  type Edge as FlowEdge,
  type Node,
  useReactFlow,
  useStore,
  type Viewport,
} from "reactflow";
import { useShallow } from "zustand/react/shallow";
import type { Edge } from "../../shared/model/plan.ts";
import { POST_AUTOMATION, PRE_AUTOMATION } from "../../shared/model/project.ts";
import { askRerun, openStep, selectStep } from "../store/actions.ts";
import { findStep } from "../store/selectors.ts";
import { useApp } from "../store/store.ts";
import { CanvasControls, Legend } from "./canvas-controls.tsx";
import { describeReasons } from "./edge-words.ts";
import { detour, type Layout, layOut, type Route } from "./layout.ts";
import { SelectionPanel } from "./side-panels.tsx";
import { StepEdge } from "./step-edge.tsx";
import { StepMenu, type StepMenuRequest } from "./step-menu.tsx";
import { StepNode, type StepNodeData } from "./step-node.tsx";
import { emptierSide, fitted, showing, stepToward, ZOOM_RANGE, zoomed } from "./viewport.ts";

const NODE_TYPES = { step: StepNode };
const EDGE_TYPES = { step: StepEdge };
/** A graph that would be smaller than this opens at its top instead of whole. */
const LEGIBLE_ZOOM = 0.55;

/** Past this many, a selected step's further edges are only listed beside the graph. */
const MOST_DETOURS = 24;

function commonPrefix(ids: string[]): string {
  const steps = ids.filter((id) => id !== PRE_AUTOMATION && id !== POST_AUTOMATION);
  const prefix = steps[0]?.match(/^[^-_]+[-_]/)?.[0] ?? "";
  return steps.length > 2 && steps.every((id) => id.startsWith(prefix)) ? prefix : "";
}

function nodesOf({ boxes }: Layout, order: string[]): Node<StepNodeData>[] {
  const data = { prefix: commonPrefix(order) };
  return order.flatMap((id) => {
    const box = boxes.get(id);
    if (!box) return [];
    const { x, y, ...size } = box;
    return { id, type: "step", position: { x, y }, ...size, style: size, data };
  });
}

function flowEdge(route: Route): FlowEdge<Route> {
  const { from, to, reasons } = route.edge;
  const ariaLabel = `${to} waits for ${from}: ${describeReasons(reasons)}`;
  return { id: `${from}>${to}`, source: from, target: to, type: "step", data: route, ariaLabel };
}

function detoursOf(id: string | null, edges: Edge[], { routes, boxes }: Layout): Route[] {
  const drawn = new Set(routes.map(({ edge }) => edge));
  const hidden = edges.filter((edge) => (edge.from === id || edge.to === id) && !drawn.has(edge));
  if (hidden.length > MOST_DETOURS) return [];
  return hidden.flatMap((edge) => {
    const [from, to] = [boxes.get(edge.from), boxes.get(edge.to)];
    return from && to ? detour(edge, from, to) : [];
  });
}

const idAt = (target: EventTarget): string | undefined =>
  (target as HTMLElement).closest<HTMLElement>(".react-flow__node")?.dataset.id;

const offersRerun = (id: string): boolean => findStep(useApp.getState(), id)?.kind === "etl_map";

export function Dag({ edges }: { edges: Edge[] }): ReactElement {
  const order = useApp(useShallow((state) => state.status?.steps.map((step) => step.id) ?? []));
  const selectedId = useApp((state) => state.selectedStepId);
  const layout = useMemo(() => layOut(order, edges), [order, edges]);
  const nodes = useMemo(() => nodesOf(layout, order), [layout, order]);
  const drawn = useMemo(() => layout.routes.map(flowEdge), [layout]);
  const flowEdges = useMemo(
    () => [...drawn, ...detoursOf(selectedId, edges, layout).map(flowEdge)],
    [drawn, selectedId, edges, layout],
  );
  const [menu, setMenu] = useState<StepMenuRequest | null>(null);

  const canvas = useRef<HTMLDivElement>(null);
  const { setViewport, getViewport, viewportInitialized } = useReactFlow();

  const pane = useStore(useShallow(({ width, height }) => ({ width, height })));
  useLayoutEffect(() => {
    if (!viewportInitialized || pane.width === 0) return;
    setViewport(useApp.getState().viewport ?? fitted(layout, pane, LEGIBLE_ZOOM));
  }, [layout, pane, setViewport, viewportInitialized]);

  function moveTo(viewport: Viewport): void {
    useApp.setState({ viewport });
    setViewport(viewport);
  }

  function focusStep(id: string): void {
    const selector = `.react-flow__node[data-id="${CSS.escape(id)}"] button`;
    canvas.current?.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true });
    reveal(id);
  }

  function reveal(id: string): void {
    selectStep(id);
    const box = layout.boxes.get(id);
    const viewport = box && showing(box, getViewport(), pane);
    if (viewport) moveTo(viewport);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const id = idAt(event.target);
    if (!id || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key.startsWith("Arrow")) focusStep(stepToward(layout, id, event.key) ?? id);
    else if (event.key.toLowerCase() === "r" && offersRerun(id)) askRerun(id);
    else if (event.key === "Escape") selectStep(null);
    else return;
    event.preventDefault();
  }

  function onNodeContextMenu(event: MouseEvent, { id }: Node): void {
    event.preventDefault();
    const opener = event.currentTarget.querySelector("button");
    if (!opener || !offersRerun(id)) return;
    selectStep(id);
    setMenu({ id, opener, at: { x: event.clientX, y: event.clientY } });
  }

  return (
    <>
      <ReactFlow
        ref={canvas}
        role="group"
        aria-label="Pipeline steps"
        nodes={nodes}
        edges={flowEdges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        minZoom={ZOOM_RANGE.least}
        maxZoom={ZOOM_RANGE.most}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        zoomOnDoubleClick={false}
        disableKeyboardA11y
        deleteKeyCode={null}
        selectionKeyCode={null}
        panActivationKeyCode={null}
        proOptions={{ hideAttribution: true }}
        onNodeClick={(_, { id }) => openStep(id)}
        onNodeContextMenu={onNodeContextMenu}
        onPaneClick={() => selectStep(null)}
        onKeyDown={onKeyDown}
        onKeyUp={(event) => {
          const id = event.key === "Tab" && idAt(event.target);
          if (id) reveal(id);
        }}
        onMoveEnd={(event, viewport) => event && useApp.setState({ viewport })}
      >
        <Background gap={20} size={1.2} />
      </ReactFlow>
      <Legend withImplied={flowEdges.length > drawn.length} />
      <SelectionPanel side={emptierSide(layout)} onPick={focusStep} />
      <CanvasControls
        ids={order}
        onFind={focusStep}
        onZoom={(factor) => moveTo(zoomed(getViewport(), pane, factor))}
        onFit={() => {
          const whole = fitted(layout, pane, ZOOM_RANGE.least);
          useApp.setState({ viewport: whole.zoom < LEGIBLE_ZOOM ? whole : null });
          setViewport(whole);
        }}
      />
      {menu && <StepMenu key={`${menu.at.x} ${menu.at.y}`} {...menu} onClose={() => setMenu(null)} />}
    </>
  );
}
