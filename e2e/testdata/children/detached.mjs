// Runs an agent in a Node process of its own, which finds Pi's SDK by its path.
const [folder, prompt] = process.argv.slice(2);
const { createAgentSession } = await import(`${folder}/dist/core/sdk.js`);
const { SessionManager } = await import(`${folder}/dist/core/session-manager.js`);
const { DefaultResourceLoader } = await import(`${folder}/dist/core/resource-loader.js`);
const resourceLoader = new DefaultResourceLoader({ cwd: process.cwd(), agentDir: process.env.PI_CODING_AGENT_DIR, noExtensions: true });
await resourceLoader.reload();
const { session } = await createAgentSession({ resourceLoader, sessionManager: SessionManager.inMemory() });
await session.prompt(prompt);
session.dispose();
