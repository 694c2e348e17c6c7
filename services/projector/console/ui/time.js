// Waiting. Each wait ends early, and quietly, when its signal aborts.

/**
 * @param {number} ms
 * @param {AbortSignal} signal
 */
export function pause(ms, signal) {
  return until(AbortSignal.timeout(ms), "abort", signal);
}

/** @param {AbortSignal} signal */
export async function untilVisible(signal) {
  if (document.hidden) await until(document, "visibilitychange", signal);
}

/**
 * Gives a function that has `draw` run before the next frame, once however often it is called.
 * @param {() => void} draw
 */
export function oncePerFrame(draw) {
  let isDue = false;

  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      draw();
    });
  };
}

/**
 * @param {EventTarget} target
 * @param {string} type
 * @param {AbortSignal} signal
 */
async function until(target, type, signal) {
  if (signal.aborted) return;
  const wait = new AbortController();

  await new Promise((resolve) => {
    target.addEventListener(type, resolve, { signal: wait.signal });
    signal.addEventListener("abort", resolve, { signal: wait.signal });
  });
  wait.abort();
}
