// Renders a Vega-Lite chart at its container's width and in the page's colour scheme.

const NARROW_LAYOUT_MAX_WIDTH = 620; // pixels; below it, a row's label is above the row instead of beside it
const MIN_PANEL_WIDTH = 330; // pixels
const ROW_LABEL_WIDTH = 150; // pixels
const MIN_LEGEND_COLUMN_WIDTH = 300; // pixels
const LEGEND_CHARACTER_WIDTH = 7.5; // pixels, with an allowance for the symbol
const MAX_SVG_ROWS = 900; // a chart with more rows is rendered on a canvas
const TAP_RADIUS = 24; // pixels; a tap selects the nearest point within it
const VEGA_LOG_LEVEL_ERROR = 1; // Vega logs a warning for every layer without rows

/** Returns true if the text colour of `node` is light. */
function hasDarkTheme(node) {
  const [red, green, blue] = getComputedStyle(node).color.match(/[\d.]+/g).map(Number);
  return red + green + blue > 384;
}

/** Returns the number of facet columns that fits `width` and distributes the panels evenly over the grid rows. */
function computeFacetColumnCount(spec, rows, width) {
  if (!spec.facet.field) return 1;
  // A chart whose panels come from a transform lists them in `sort`.
  const panels = Array.isArray(spec.facet.sort) ? spec.facet.sort : rows.map((row) => row[spec.facet.field]);
  const panelCount = Math.max(1, new Set(panels).size);
  const maxColumnCount = Math.max(1, Math.floor(width / MIN_PANEL_WIDTH));
  return Math.ceil(panelCount / Math.ceil(panelCount / maxColumnCount));
}

/** Vega-Lite has no label placement, so add Vega's to the text marks that have the style `placed_label`. */
function addLabelPlacement(group, size = "[width, height]") {
  const anchor = ["top", "bottom", "right", "left", "top-right", "top-left", "bottom-right", "bottom-left"];
  for (const mark of group.marks ?? []) {
    if (mark.type === "group") addLabelPlacement(mark, "[child_width, child_height]");
    if (!mark.style?.includes("placed_label")) continue;
    const offset = Math.abs(mark.encode.update.dy?.value ?? 10); // `dy` positions the label without this patch
    delete mark.encode.update.dy;
    mark.transform = [{ type: "label", size: { signal: size }, anchor, offset: [offset] }];
  }
  return group;
}

/** Vega gives an infinite size to a legend with neither entries nor a title, so give each a blank title. */
function addBlankLegendTitles(vegaSpec) {
  for (const legend of (vegaSpec.legends ?? []).filter(({ title }) => !title)) {
    Object.assign(legend, { title: " ", titleFontSize: 1, titlePadding: 0 });
  }
  return vegaSpec;
}

/** Returns each point with a tooltip under the scenegraph `node`, and its distance from (`x`, `y`). */
function findPoints(node, x, y) {
  if (node.marktype === "group") {
    const findInGroup = (group) => group.items.flatMap((mark) => findPoints(mark, x - (group.x ?? 0), y - (group.y ?? 0)));
    return node.items.flatMap(findInGroup);
  }
  const items = node.marktype === "symbol" ? node.items.filter(({ tooltip }) => tooltip) : [];
  return items.map((item) => ({ item, distance: Math.hypot(item.x - x, item.y - y) }));
}

/** Returns the point of `view` that is nearest to the pointer of `event`, if one is within `TAP_RADIUS`. */
function findNearestPoint(view, event) {
  const { left, top } = view.container().querySelector("canvas, svg").getBoundingClientRect();
  const [[originX, originY], padding] = [view.origin(), view.padding()];
  const [x, y] = [event.clientX - left - originX - padding.left, event.clientY - top - originY - padding.top];
  const points = findPoints(view.scenegraph().root, x, y).filter(({ distance }) => distance <= TAP_RADIUS);
  return points.sort((first, second) => first.distance - second.distance)[0]?.item;
}

/** Covers the left edge of a scrolling SVG chart with a sticky copy, cropped to the labels of its rows. */
function pinRowLabels(container, view) {
  const labels = createElement("div", { className: "pinned-labels" }, container.querySelector("svg")?.cloneNode(true));
  labels.style.width = `${view.origin()[0] + view.padding().left}px`;
  container.append(labels);
}

/** Renders `block.spec` with `datasets` in `container`, and returns the Vega view. */
async function embedChart(container, block, datasets, width, theme, specOverrides = {}) {
  const labelLength = (datasets.rows ?? []).reduce((length, row) => Math.max(length, row.label?.length ?? 0), 0);
  const legendColumnWidth = Math.max(MIN_LEGEND_COLUMN_WIDTH, labelLength * LEGEND_CHARACTER_WIDTH);
  const legend = { columns: Math.max(1, Math.floor(width / legendColumnWidth)), labelLimit: width - 40 };
  // Vega-Embed merges `spec.config` over the theme in `options.config`.
  const config = { ...(width < NARROW_LAYOUT_MAX_WIDTH ? THEMES.narrow : {}), legend };
  const spec = { ...structuredClone(block.spec), datasets, config, description: block.title, ...specOverrides };
  const columns = spec.facet ? computeFacetColumnCount(spec, datasets.rows, width) : 1;
  const { column_field: columnField, min_column_width: minColumnWidth } = spec.usermeta ?? {};
  const minWidth = columnField ? new Set(datasets.rows.map((row) => row[columnField])).size * minColumnWidth : 0;
  const isScrolling = minWidth > width - ROW_LABEL_WIDTH;
  if (isScrolling) spec.width = minWidth;
  else if (spec.facet) Object.assign(spec, spec.facet.field ? { columns } : {}).spec.width = width / columns - 60;
  else Object.assign(spec, { width, autosize: { type: "fit-x", contains: "padding" } });
  const { view } = await vegaEmbed(container, spec, {
    actions: false,
    patch: (vegaSpec) => addBlankLegendTitles(addLabelPlacement(vegaSpec)),
    config: THEMES[theme],
    renderer: datasets.rows.length > MAX_SVG_ROWS ? "canvas" : "svg",
    logLevel: VEGA_LOG_LEVEL_ERROR,
    tooltip: { theme },
  });
  if (spec.facet) {
    // Vega-Lite's autosize does not support facets, so measure the overflow and subtract it from the panel width.
    const overflow = view.scenegraph().root.bounds.width() + 16 - width;
    await view.signal("child_width", Math.max(120, spec.spec.width - overflow / columns)).resize().runAsync();
  }
  if (isScrolling) pinRowLabels(container, view);
  return view;
}

/** Returns `renderRows(rows)`, `createImageUrl(format, title)` (always in the light theme) and `dispose()` for one chart. */
function createChartRenderer(container, block, referenceLines, host) {
  let [view, rows, renderedLayoutKey] = [null, [], ""];
  // Vega adds properties to its input rows.
  const copyDatasets = () => ({ rows: rows.map(copyRow), lines: referenceLines.map(copyRow) });

  // Vega finds a mark only under a mouse pointer, and most points are smaller than a finger.
  container.onclick = (event) => {
    const item = view && findNearestPoint(view, event);
    if (block.link && item?.datum[block.link.columns[0]] != null) {
      host.navigateToPage(block.link.page, buildLinkQuery(block.link, item.datum));
    } else if (item) view.tooltip()(null, event, item, item.tooltip);
  };

  async function renderRows(newRows) {
    rows = newRows;
    const [width, theme] = [container.clientWidth, hasDarkTheme(container) ? "dark" : "light"];
    const layoutKey = `${width} ${theme}`;
    if (view && layoutKey === renderedLayoutKey && rows.length > MAX_SVG_ROWS) {
      return view.data("rows", copyDatasets().rows).runAsync();
    }
    if (!rows.length) {
      view?.finalize();
      view = null;
      return container.replaceChildren(createElement("p", { className: "note" }, "This selection has no values to draw."));
    }
    container.style.minHeight = `${container.offsetHeight}px`; // prevents a layout shift while the chart is replaced
    view?.finalize();
    [view, renderedLayoutKey] = [await embedChart(container, block, copyDatasets(), width, theme), layoutKey];
    container.style.minHeight = "";
  }

  async function createImageUrl(format, title) {
    const width = Math.max(container.clientWidth, 800);
    const specOverrides = { background: "white", title };
    const exportView = await embedChart(createElement("div"), block, copyDatasets(), width, "light", specOverrides);
    const url = await exportView.toImageURL(format, format === "png" ? 2 : 1);
    exportView.finalize();
    return url;
  }

  return { renderRows, createImageUrl, dispose: () => view?.finalize() };
}
