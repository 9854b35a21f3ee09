import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-shadow": "error" } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
  { files: ["pp/**/*.js", "tests/page/*", "tests/bench/*.mjs"], languageOptions: { globals: globals.browser } },
  {
    files: ["pp/**/*.js"],
    rules: {
      // Names from profiled programs must stay text.
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
    },
  },
];
