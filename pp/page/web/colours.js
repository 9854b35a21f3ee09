// The colours of boxes. Those of everything else are in page.css.
/** @import { Profile } from "./profile.js" */

// Hue, and saturation in percent.
const TINTS = { heading: [220, 8], program: [36, 90], library: [205, 65], kernel: [2, 65], generated: [130, 45] };

function isDark() {
  return document.documentElement.dataset.theme === "dark";
}

/** @param {string} name A custom property of page.css. */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * From -1 to 1; 0 for no text.
 * @param {string} text
 */
function scatter(text) {
  let hash = 500;
  for (let i = 0; i < text.length && i < 40; i++) hash = (hash * 31 + text.charCodeAt(i)) % 1009;
  return hash / 500 - 1;
}

/**
 * By the kind of code, by its library, and a little by name, so that neighbours differ.
 * @param {Profile["functions"][0]} fn
 */
export function functionColour({ name, image, kind }) {
  const [usualHue, usualSaturation] = TINTS[kind];
  const hue = usualHue + 5 * scatter(name) + (kind === "library" ? 30 * scatter(image) : 0);
  const saturation = usualSaturation * (kind !== "heading" && name.startsWith("[") ? 0.4 : 1);
  const shade = 4 * scatter(`.${name}`);
  return isDark() ? `hsl(${hue} ${saturation * 0.8}% ${33 + shade}%)` : `hsl(${hue} ${saturation}% ${78 + shade}%)`;
}

/** @param {number} change From -1, blue, to 1, red. */
export function changeColour(change) {
  const strength = Math.abs(change);
  const hue = change > 0 ? 4 : 215;
  return isDark()
    ? `hsl(${hue} ${65 * strength}% ${25 + 15 * strength}%)`
    : `hsl(${hue} ${85 * Math.sqrt(strength)}% ${90 - 20 * strength}%)`;
}
