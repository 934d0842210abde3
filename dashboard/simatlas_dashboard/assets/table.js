// Creates DOM elements, and renders a sortable, paginated table. Strings become text nodes, never markup.

const MAX_UNWRAPPED_CELL_LENGTH = 24;
const MIN_PARAGRAPH_LENGTH = 60;
const PAGINATION_INCREMENT = 100;

function createElement(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null));
  return node;
}

const createButton = (text, onclick) => createElement("button", { type: "button", onclick }, text);

function createPageLink(host, page, query, text) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    host.navigateToPage(page, query);
  };
  return createElement("a", { href: host.buildPageUrl(page, query), onclick }, text);
}

/** `target` is an https URL, or a page's slug with an optional query string. */
function createAnchor(host, target, text) {
  if (target.startsWith("https://")) return createElement("a", { href: target, rel: "noreferrer" }, text);
  const [page, query = ""] = target.split("?");
  return createPageLink(host, page, query, text);
}

/** Returns `text` with a mark element on each of `ranges`: ascending code-point offsets, such as "4-8 19-22". */
function highlightRanges(text, ranges) {
  const characters = Array.from(text);
  const offsets = [0, ...String(ranges).split(/[ -]/).map(Number), characters.length];
  const parts = offsets.slice(1).map((end, index) => characters.slice(offsets[index], end).join(""));
  return createElement("span", {}, ...parts.map((part, index) => (index % 2 ? createElement("mark", {}, part) : part)));
}

/** `digits` is the number of decimals of a numeric column, and null for a text column. */
function formatCell(value, digits) {
  if (value == null) return digits == null ? "" : "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (digits == null || typeof value !== "number") return String(value);
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" };
  return value.toLocaleString("en", options).replace("-", "−");
}

/** Returns a note that is visible only while `container`, which must follow it, scrolls horizontally. */
function createScrollHint(container) {
  const observer = new ResizeObserver(() => {
    container.classList.toggle("is-overflowing", container.scrollWidth > container.clientWidth + 2);
  });
  new MutationObserver(() => {
    observer.disconnect();
    for (const node of [container, ...container.children]) observer.observe(node);
  }).observe(container, { childList: true });
  return createElement("p", { className: "note scroll-hint" }, "Scroll sideways for more →");
}

/** Returns `renderRows(rows)`, which replaces the table in `container`. */
function createTableRenderer(container, block, host) {
  let [rows, sortKey, sortDirection, visibleRowCount] = [[], null, 1, block.page_size];
  const columns = block.columns.map(([key, title, digits]) => ({ key, title, digits }));
  const scrollContainer = createElement("div", { className: "scroll-container", tabIndex: 0 });
  const footer = createElement("p", { className: "note" });
  container.append(createScrollHint(scrollContainer), scrollContainer, footer);

  /** A formatted column `_name` sorts by the column `name`. Returns null if there is none. */
  function getSortKey({ key }) {
    if (!key.startsWith("_")) return key;
    return key.slice(1) in (rows[0] ?? {}) ? key.slice(1) : null;
  }

  function sortByColumn(column) {
    [sortKey, sortDirection] = [getSortKey(column), sortKey === getSortKey(column) ? -sortDirection : 1];
    renderTable();
    container.querySelectorAll("th")[columns.indexOf(column)].firstChild.focus({ preventScroll: true });
  }

  /** Missing values sort last in both directions. */
  function compareRows(firstRow, secondRow) {
    const [first, second] = [firstRow[sortKey], secondRow[sortKey]];
    if (first == null || second == null) return (first == null) - (second == null);
    return sortDirection * (typeof first === "string" ? first.localeCompare(second) : first - second);
  }

  function createHeaderCell(column) {
    const ariaSort = sortKey && sortKey === getSortKey(column) ? (sortDirection > 0 ? "ascending" : "descending") : null;
    const title = getSortKey(column) ? createButton(column.title, () => sortByColumn(column)) : column.title;
    return createElement("th", { scope: "col", className: column.digits == null ? "" : "number", ariaSort }, title);
  }

  function createDataCell(row, { key, digits }, columnIndex) {
    const text = formatCell(row[key], digits);
    const className = digits != null ? "number" : text.length > MAX_UNWRAPPED_CELL_LENGTH ? "long-text" : "";
    const cell = createElement("td", { className });
    if (text.length > MIN_PARAGRAPH_LENGTH) cell.classList.add("paragraph");
    if (key === "label" && text && row._colour) {
      cell.appendChild(createElement("i")).style.backgroundColor = row._colour;
    }
    if (row[`_${key}_target`]) {
      cell.classList.add("shaded");
      cell.style.setProperty("--shade", row[`_${key}_shade`]);
      cell.append(createAnchor(host, row[`_${key}_target`], text));
      return cell;
    }
    const isLink = block.link && columnIndex === 0;
    const content = row[`_${key}_highlights`] ? highlightRanges(text, row[`_${key}_highlights`]) : text;
    cell.append(isLink ? createPageLink(host, block.link.page, buildLinkQuery(block.link, row), content) : content);
    return cell;
  }

  function showMoreRows() {
    visibleRowCount += PAGINATION_INCREMENT;
    renderTable();
    (footer.querySelector("button") ?? scrollContainer).focus({ preventScroll: true });
  }

  function renderTable() {
    const visibleRows = (sortKey ? rows.toSorted(compareRows) : rows).slice(0, visibleRowCount);
    const bodyRows = visibleRows.map((row) =>
      createElement("tr", {}, ...columns.map((column, index) => createDataCell(row, column, index))),
    );
    const head = createElement("thead", {}, createElement("tr", {}, ...columns.map(createHeaderCell)));
    const table = createElement("table", { ariaLabel: block.title }, head, createElement("tbody", {}, ...bodyRows));
    scrollContainer.replaceChildren(table);
    footer.replaceChildren(rows.length ? "" : "No rows match.");
    footer.hidden = rows.length > 0 && rows.length <= visibleRowCount;
    if (rows.length > visibleRowCount) {
      const status = `${visibleRowCount} of ${formatCell(rows.length, 0)} rows. `;
      footer.append(status, createButton("Show more", showMoreRows));
    }
  }

  function renderRows(newRows) {
    [rows, visibleRowCount] = [filterSearchMatches(newRows), block.page_size];
    renderTable();
  }

  return { renderRows };
}
