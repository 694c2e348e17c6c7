// A private copy of the deployment's files, with secrets and a certificate of its own.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cp, mkdtemp, readFile, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const root = fileURLToPath(new URL("../../..", import.meta.url));

/** No key or address of the caller's reaches a program. Debian keeps servers off a plain user's PATH. */
export const bareEnvironment = { PATH: `${process.env.PATH}:/usr/sbin` };

/**
 * Runs a program to its end, and gives what it printed. It throws if the program fails.
 * @param {string} program
 * @param {string[]} words
 * @param {{ cwd?: string, env?: Record<string, string> }} [options]
 */
export async function run(program, words, { cwd, env } = {}) {
  return (await promisify(execFile)(program, words, { cwd, env: { ...bareEnvironment, ...env } })).stdout;
}

/** Copies the files as a fresh checkout has them, and gives their folder. */
export async function copyFiles() {
  const folder = await mkdtemp(join(tmpdir(), "turnlog-deploy-"));
  after(() => rm(folder, { recursive: true, force: true }));

  for (const name of ["docker-compose.yml", "Dockerfile", "deploy"]) {
    await cp(join(root, name), join(folder, name), { recursive: true, filter: (path) => basename(path) !== "tls" });
  }
  return folder;
}

/**
 * The compose file as Compose itself reads it.
 * @param {string} folder
 * @param {string[]} overrides further files
 * @returns {Promise<{ services: Record<string, any>, secrets: Record<string, { file: string }> }>}
 */
export async function readCompose(folder, ...overrides) {
  const files = ["docker-compose.yml", ...overrides].flatMap((file) => ["--file", file]);
  return JSON.parse(await run("docker-compose", [...files, "config", "--format", "json"], { cwd: folder }));
}

/** The path of every method and route, from the sources. */
export async function allPaths() {
  const methods = (await readAll(join(root, "proto/turnlog/v1"), ".proto")).flatMap((text) =>
    [...text.matchAll(/^ *rpc (\w+)/gm)].map(([, name]) => `/turnlog.v1.${/^service (\w+)/m.exec(text)?.[1]}/${name}`),
  );
  const routes = (await readAll(join(root, "services"), ".rs")).flatMap((text) =>
    [...text.matchAll(/\.(?:get|post|put|delete)\(\s*"(\/v1\/[^"]+)"/g)].map(([, path]) =>
      path.replace(/\{.*?\}/g, "x"),
    ),
  );
  assert.ok(methods.length > 30 && routes.length > 5);
  return [...methods, ...routes];
}

/**
 * The text of each file under a folder whose name has this ending.
 * @param {string} folder
 * @param {string} ending
 */
export async function readAll(folder, ending) {
  const names = (await readdir(folder, { recursive: true })).filter((name) => name.endsWith(ending));
  return Promise.all(names.map((name) => readFile(join(folder, name), "utf8")));
}
