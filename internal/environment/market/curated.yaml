mcps:
  - { name: github, description: "GitHub's issues, pull requests and code", url: "https://api.githubcopilot.com/mcp/", headers: { Authorization: "Bearer env:GITHUB_TOKEN" },
      env: [{ key: GITHUB_TOKEN, description: A personal access token, required: true }] }
  - { name: git, description: Read and change a git repository, registryType: pypi, package: mcp-server-git, version: 2026.10.19 }
  - { name: fetch, description: Read web pages, registryType: pypi, package: mcp-server-fetch, version: 2026.10.24 }
  - { name: time, description: The time and time zones, registryType: pypi, package: mcp-server-time, version: 2026.10.19 }
  - { name: memory, description: A graph of notes that lasts, registryType: npm, package: "@modelcontextprotocol/server-memory", version: 2026.8.31 }
  - { name: sequential-thinking, description: Reason in numbered steps, registryType: npm, package: "@modelcontextprotocol/server-sequential-thinking", version: 2026.8.31 }
  - { name: playwright, description: Drive a browser, registryType: npm, package: "@playwright/mcp", version: 0.0.86 }
  - { name: chrome-devtools, description: Inspect and profile pages in Chrome, registryType: npm, package: chrome-devtools-mcp, version: 1.13.0 }
  - { name: context7, description: The documentation of libraries, registryType: npm, package: "@upstash/context7-mcp", version: 4.7.1 }
  - { name: kubernetes, description: The cluster of your kubeconfig, registryType: npm, package: kubernetes-mcp-server, version: 0.0.67 }
  - { name: searxng, description: Search with your own SearXNG, registryType: npm, package: mcp-searxng, version: 2.4.0,
      env: [{ key: SEARXNG_URL, description: Its address, required: true }] }
  - { name: brave-search, description: Search the web with Brave, registryType: npm, package: "@brave/brave-search-mcp-server", version: 2.1.4,
      env: [{ key: BRAVE_API_KEY, description: A key for its search API, required: true }] }
  - { name: tavily, description: Search and read the web with Tavily, registryType: npm, package: tavily-mcp, version: 0.2.22,
      env: [{ key: TAVILY_API_KEY, description: Your key, required: true }] }
  - { name: firecrawl, description: Crawl web sites, registryType: npm, package: firecrawl-mcp, version: 3.26.0,
      env: [{ key: FIRECRAWL_API_KEY, description: Your key, required: true }] }
  - { name: notion, description: Notion's pages and databases, registryType: npm, package: "@notionhq/notion-mcp-server", version: 2.5.2,
      env: [{ key: NOTION_TOKEN, description: An integration's secret, required: true }] }
  - { name: mongodb, description: Query MongoDB, registryType: npm, package: mongodb-mcp-server, version: 3.3.0,
      env: [{ key: MDB_MCP_CONNECTION_STRING, description: The database's address, required: true }] }
  - { name: stripe, description: Stripe's customers and payments, registryType: npm, package: "@stripe/mcp", version: 0.3.3,
      env: [{ key: STRIPE_SECRET_KEY, description: A restricted key, required: true }] }
skills:
  - { name: test-driven-development, package: obra/superpowers, description: Write the test first }
  - { name: systematic-debugging, package: obra/superpowers, description: Find the cause before the fix }
  - { name: brainstorming, package: obra/superpowers, description: Turn an idea into a design }
  - { name: writing-plans, package: obra/superpowers, description: Break a design into steps }
  - { name: verification-before-completion, package: obra/superpowers, description: Check before calling it done }
  - { name: frontend-design, package: anthropics/skills, description: Design web interfaces }
  - { name: webapp-testing, package: anthropics/skills, description: Test a web app in a browser }
  - { name: mcp-builder, package: anthropics/skills, description: Write an MCP server }
  - { name: skill-creator, package: anthropics/skills, description: Write a skill }
  - { name: pdf, package: anthropics/skills, description: Read and make PDF files }
  - { name: web-design-guidelines, package: vercel-labs/agent-skills, description: Review a web interface }
