// The MCP servers that extensions register.

/** Returns the part of the API that registers servers.
 * @param {import("./instance.js").Instance} instance @param {string} path */
export function serving(instance, path) {
	const { servers } = instance.registered;
	const getMcpServers = () => [...servers].map(([name, server]) => ({ name, config: server.config, extensionPath: server.path }));

	/** @param {string} name @param {object} [entry] without one, the server is taken out */
	function change(name, entry) {
		instance.register("servers", name, path, entry);
		if (instance.loaded) instance.notify({ type: "mcp_servers_change", servers: getMcpServers() });
	}

	return {
		getMcpServers,
		/** @param {string} name @param {object} config */
		registerMcpServer(name, config) {
			const owner = servers.get(name)?.path ?? path;
			if (owner !== path) throw new Error(`${owner} has registered the MCP server ${name} already`);
			change(name, { config });
		},
		/** @param {string} name */
		unregisterMcpServer(name) {
			if (servers.get(name)?.path === path) change(name);
		},
	};
}
