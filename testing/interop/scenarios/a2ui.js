// The `a2ui` format against the schema of A2UI's own renderer.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { A2uiMessageSchema } from "@a2ui/web_core/v0_9";

import { startServer } from "../support/server.js";

const server = await startServer();

for (const name of ["a2ui_surface", "a2ui_operation_batch"]) {
  test(name, async () => {
    const file = fileURLToPath(new URL(`../../recordings/ksadk/${name}.jsonl`, import.meta.url));
    await server.run("import", file, "--session", name);

    const operations = await server.export(name, "a2ui");
    assert.ok(operations[0].createSurface);
    operations.forEach((operation) => A2uiMessageSchema.parse(operation));
  });
}
