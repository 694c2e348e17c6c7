// The page on which staff approve what a customer may not. It goes through the app's server, which has the key.

import { useEffect, useState } from "react";

type Approval = {
  sessionId: string;
  runId: string;
  interactionId: string;
  endUser: string;
  tool: string;
  input: string;
};

const REFRESH_MS = 2000;

async function request(decision?: object): Promise<Approval[]> {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(decision) };
  const response = await fetch("/staff/approvals", decision && post);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export function StaffDesk() {
  const [approvals, setApprovals] = useState<Approval[]>([]);
  const [error, setError] = useState<Error>();
  const update = (decision?: object) => void request(decision).then(setApprovals, setError);

  useEffect(() => {
    update();
    const timer = setInterval(() => update(), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);

  return (
    <main>
      <h1>Approvals</h1>
      {approvals.map((approval) => (
        <article key={`${approval.sessionId} ${approval.runId} ${approval.interactionId}`}>
          <p>
            {approval.endUser}: {approval.tool} {approval.input}
          </p>
          <button onClick={() => update({ ...approval, isApproved: true })}>Approve</button>
          <button onClick={() => update({ ...approval, isApproved: false })}>Deny</button>
        </article>
      ))}
      <div role="alert">{error?.message}</div>
    </main>
  );
}
