import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(globalIgnores(["**/vendor"]), js.configs.recommended, typescript.configs.recommended, {
  languageOptions: {
    parserOptions: {
      project: ["tsconfig*.json", "../../examples/chat/tsconfig.json", "../../clients/typescript/tsconfig.json"],
      tsconfigRootDir: import.meta.dirname,
    },
  },
  rules: {
    // The type checker knows the globals, and finds what this would.
    "no-undef": "off",
    // A check that is not awaited cannot fail its test.
    "@typescript-eslint/no-floating-promises": [
      "error",
      { allowForKnownSafeCalls: [{ from: "package", package: "node:test", name: "test" }] },
    ],
  },
});
