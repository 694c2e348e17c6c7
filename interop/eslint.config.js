import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(js.configs.recommended, typescript.configs.recommended, {
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    // The type checker knows Node's globals, and finds what this would.
    "no-undef": "off",
    // A check that is not awaited cannot fail its test.
    "@typescript-eslint/no-floating-promises": [
      "error",
      { allowForKnownSafeCalls: [{ from: "package", package: "node:test", name: "test" }] },
    ],
  },
});
