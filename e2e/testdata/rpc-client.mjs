// Drives pith with Pi's own RpcClient. Arguments: the folder of Pi's package, and pith's binary.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [piPackage, pith] = process.argv.slice(2);
const { RpcClient } = await import(pathToFileURL(`${piPackage}/dist/modes/rpc/rpc-client.js`).href);

// RpcClient can start only a script, so the script becomes pith.
writeFileSync("launch.cjs", `process.execve(${JSON.stringify(pith)}, process.argv.slice(1), process.env);`);
const client = new RpcClient({ cliPath: "launch.cjs", provider: "local", model: "m1" });
await client.start();
try {
  const events = await client.promptAndWait("Count the lines");
  assert.equal(events.find((e) => e.type === "tool_execution_end").result.content[0].text, "3\n");
  assert.equal(await client.getLastAssistantText(), "Three.");
  assert.deepEqual((await client.getMessages()).map((m) => m.role), ["system", "user", "assistant", "toolResult", "assistant"]);

  const streaming = new Promise((resolve) => client.onEvent((e) => e.type === "message_update" && resolve()));
  await client.prompt("Tell a story");
  await streaming;
  await client.steer("Shorter");
  await client.followUp("And a poem");
  assert.deepEqual(await client.clearQueue(), { steering: ["Shorter"], followUp: ["And a poem"] });
  await client.abort();

  assert.equal((await client.bash("echo hi")).output, "hi\n");
  await client.setSessionName("demo");
  await client.setThinkingLevel("high");
  const state = await client.getState();
  assert.deepEqual([state.model.id, state.thinkingLevel, state.sessionName, state.isStreaming], ["m1", "high", "demo", false]);
  assert.equal((await client.getSessionStats()).toolCalls, 1);
  assert.equal((await client.getAvailableModels()).length, 2);
  assert.equal((await client.cycleModel()).model.id, "m2");
  assert.equal(await client.cycleThinkingLevel(), null);
  await assert.rejects(client.setModel("local", "nope"), /Model not found/);
  assert.deepEqual(await client.getCommands(), []);
  assert.equal((await client.getTree()).leafId, (await client.getEntries()).entries.at(-1).id);

  const [, story] = await client.getForkMessages();
  assert.equal((await client.fork(story.entryId)).text, "Tell a story");
  assert.deepEqual(await client.newSession(), { cancelled: false });
  assert.deepEqual(await client.switchSession(state.sessionFile), { cancelled: false });
  assert.equal((await client.getState()).sessionId, state.sessionId);
  console.log("driven");
} finally {
  await client.stop();
}
