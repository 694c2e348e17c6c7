// The list of a customer's chats, beside the one that is open. Its id is in the address, so a reload shows the same one.

import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

import { Chat } from "./chat";
import { StaffDesk } from "./staff";
import { type ChatSummary, deleteChat, getChat, listChats, loadHistory, loadThumbs, renameChat } from "./turnlog";

const load = (id: string) => Promise.all([loadHistory(id), loadThumbs(id), listChats()]);

function App({ id, loaded: [history, thumbs, listed] }: { id: string; loaded: Awaited<ReturnType<typeof load>> }) {
  const [chats, setChats] = useState<ChatSummary[]>(listed);
  const title = chats.find((chat) => chat.sessionId === id)?.title;

  // A list can be a moment behind, and a single session never is.
  async function moveToTop() {
    const chat = await getChat(id);
    if (chat) setChats((chats) => [chat, ...chats.filter((other) => other.sessionId !== id)]);
  }

  async function rename() {
    const newTitle = prompt("Title", title);
    if (newTitle) await renameChat(id, newTitle).then(moveToTop);
  }

  async function remove() {
    if (confirm("Delete this chat for good?")) await deleteChat(id).then(() => location.assign("/"));
  }

  useEffect(() => void (document.title = title ?? "Support"), [title]);

  return (
    <>
      <nav aria-label="Chats">
        <a href="/">New chat</a>
        {chats.map((chat) => (
          <a key={chat.sessionId} href={`#${chat.sessionId}`} aria-current={chat.sessionId === id}>
            {chat.title ?? "Untitled"}
          </a>
        ))}
      </nav>
      <main>
        {chats.some((chat) => chat.sessionId === id) && (
          <header>
            <h1>{title}</h1>
            <button onClick={() => rename().catch(alert)}>Rename</button>
            <button onClick={() => remove().catch(alert)}>Delete</button>
          </header>
        )}
        <Chat id={id} history={history} thumbs={thumbs} onActivity={moveToTop} />
      </main>
    </>
  );
}

const root = createRoot(document.body);

if (location.pathname === "/staff") {
  root.render(<StaffDesk />);
} else {
  if (!location.hash) history.replaceState(null, "", `#${crypto.randomUUID()}`);
  addEventListener("hashchange", () => location.reload());

  const id = location.hash.slice(1);
  load(id).then(
    (loaded) => root.render(<App id={id} loaded={loaded} />),
    (error) => root.render(<div role="alert">{`${error}. Is ${location.origin} in TURNLOG_CORS_ORIGINS?`}</div>),
  );
}
