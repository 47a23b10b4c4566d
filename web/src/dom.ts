import { printable } from './format';

export type Child = Node | string | null | undefined | false;
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: Event) => void)>;

/** All text reaches the page through here, and only as text. */
function nodes(children: Child[]): (Node | string)[] {
  return children.flatMap((child) => (!child ? [] : typeof child === 'string' ? printable(child) : child));
}

function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, '');
    else if (value !== false && value !== null && value !== undefined)
      element.setAttribute(name, printable(String(value)));
  }
  element.append(...nodes(children));
  return element;
}

/** An attribute that is a function listens to the event of its name. */
export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

export function setChildren(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...nodes(children));
}

/** Messages put commands between backticks. */
export function prose(text: string): Child[] {
  const parts = text.split('`');
  return parts.length % 2 === 0 ? [text] : parts.map((part, i) => (i % 2 === 1 ? html('code', {}, part) : part));
}

export const note = (text: string): HTMLElement => html('p', { class: 'note' }, ...prose(text));

export function button(label: Child, onClick: () => void, attributes: Attributes = {}): HTMLButtonElement {
  return html('button', { type: 'button', click: onClick, ...attributes }, label);
}

export function checkbox(label: string, checked: boolean, onChange: (checked: boolean) => void): HTMLElement {
  const input: HTMLInputElement = html('input', { type: 'checkbox', checked, change: () => onChange(input.checked) });
  return html('label', { class: 'check' }, input, label);
}

export function choice(label: string, options: string[], onChange: (index: number) => void): HTMLElement {
  const select: HTMLSelectElement = html('select', {
    'aria-label': label,
    change: () => onChange(select.selectedIndex),
  });
  for (const option of options) select.append(html('option', {}, option));
  return select;
}

export function section(id: string, title: string, tools: Child[], ...content: Child[]): HTMLElement {
  const head = html('div', { class: 'section-head' }, html('h2', {}, title), ...tools);
  return html('section', { id, 'aria-label': title }, head, ...content);
}

/** A section with no data, which says how to get some. */
export function emptySection(id: string, title: string, why: string): HTMLElement {
  return html('section', { id, class: 'empty', 'aria-label': title }, html('h2', {}, title), note(why));
}

export function legend(entries: [colour: string, name: string, hint?: string][]): HTMLElement {
  const item = ([colour, name, hint]: (typeof entries)[0]) => html('li', { title: hint }, swatch(colour), name);
  return html('ul', { class: 'legend' }, ...entries.map(item));
}

export function swatch(colour: string, className = ''): HTMLElement {
  return html('i', { class: `swatch ${className}`, style: `background-color:${colour}` });
}

export function facts(pairs: [string, Child][]): HTMLElement {
  const shown = pairs.filter(([, value]) => value);
  return html(
    'dl',
    { class: 'facts' },
    ...shown.flatMap(([name, value]) => [html('dt', {}, name), html('dd', {}, value)]),
  );
}
