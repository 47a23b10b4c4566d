import { Child, html, setChildren } from './dom';

const tip = html('div', { class: 'tooltip', role: 'tooltip', hidden: true });

export function showTooltip(at: { clientX: number; clientY: number }, ...content: Child[]): void {
  if (!tip.isConnected) document.body.append(tip);
  setChildren(tip, ...content);
  tip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tip;
  const left = Math.max(8, Math.min(at.clientX + 14, innerWidth - width - 24));
  const top = at.clientY + 18 + height > innerHeight ? at.clientY - height - 10 : at.clientY + 18;
  tip.style.transform = `translate(${left}px, ${top}px)`;
}

export function hideTooltip(): void {
  tip.hidden = true;
}

/** On hover, and on focus for the keyboard. */
export function withTooltip<E extends HTMLElement | SVGElement>(element: E, content: () => Child[]): E {
  element.addEventListener('pointermove', (event) => showTooltip(event as PointerEvent, ...content()));
  element.addEventListener('focus', () => {
    const box = element.getBoundingClientRect();
    showTooltip({ clientX: box.right, clientY: box.bottom }, ...content());
  });
  for (const name of ['pointerleave', 'blur', 'click']) element.addEventListener(name, hideTooltip);
  return element;
}
