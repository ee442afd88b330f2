// For all the JavaScript in the tree; scripts/lint runs it from the top.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: ["runtime/api/console/**"], languageOptions: { globals: globals.node } },
  // The console's tests hand functions to the browser.
  {
    files: ["runtime/api/console/**", "tests/**/console*", "tests/**/console*/**"],
    languageOptions: { globals: globals.browser },
  },
];
