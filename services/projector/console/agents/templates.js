// What a new agent can begin as.

/** @type {{ name: string, title: string, spec: import("../api/types.js").v1.AgentSpec }[]} */
export const TEMPLATES = [
  {
    name: "assistant",
    title: "Assistant",
    spec: {
      description: "Answers questions, and remembers what it is asked to",
      provider: "openai-responses",
      systemPrompt: "You are a helpful assistant. Answer briefly, and say so when you do not know.",
      tools: ["ask", "remember"],
      writesTitle: true,
    },
  },
  {
    name: "coder",
    title: "Coder",
    spec: {
      description: "Writes and runs code in a sandbox, and asks before each change",
      provider: "anthropic",
      systemPrompt: "You are a software engineer. Make the smallest change that does the job, and test it.",
      tools: ["read", "list", "search", "write", "edit", "move", "shell", "ask"],
      policy: { write: "TOOL_POLICY_ASK", edit: "TOOL_POLICY_ASK", move: "TOOL_POLICY_ASK", shell: "TOOL_POLICY_ASK" },
    },
  },
  {
    name: "local",
    title: "Local model",
    spec: {
      description: "A model of your own, behind llama.cpp, vLLM or Ollama",
      provider: "openai-chat",
      baseUrl: "http://127.0.0.1:8080/v1",
      systemPrompt: "You are a helpful assistant.",
    },
  },
  { name: "worker", title: "Your own worker", spec: { description: "Served by a process of your own" } },
];
