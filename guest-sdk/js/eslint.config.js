// Lints for the SDK, its build and its templates.

import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  ...typescript.configs.strict,
  // tsc knows which globals each folder has.
  { rules: { "no-undef": "off" } },
  // `void` lets a hook that changes nothing have no `return`.
  { files: ["src/hooks.ts"], rules: { "@typescript-eslint/no-invalid-void-type": "off" } },
  // Only `var` declares a property of `globalThis`.
  { files: ["**/*.d.ts"], rules: { "no-var": "off" } },
];
