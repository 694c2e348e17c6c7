/** Random ids cannot collide with those of an earlier writer. A page that is not served by HTTPS has no `randomUUID`. */
export function newId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
