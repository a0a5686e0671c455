package secret

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestRedactRemovesEachKindOfSecret(t *testing.T) {
	for kind, texts := range map[string][]string{
		"configuration": {
			"password: «Winter.2026x»", "  password: «Winter.2026x» # rotate it", "  - password: «correct.horse»", "password: '«Winter.2026x»'",
			"db_password=«abc.def123»", "db_password=«letmein»", "db_password = «abc.def123»", "conf/app.ini:12:db_password=«abc.def»",
			"+db_password=«abc.def»", "# password: «Winter.2026x»", "spring.datasource.password=«letmein»", "spring.datasource.password = «letmein»",
			"jdbc.password=«let.me.in»", "[client]\nuser = ann\npassword = «letmein»", "passphrase: «correct horse battery staple»",
			"password: «p(ss[w0rd»", "password: «Tr0ub4dor&3»", "password: «a=b1cdef»", "password: «!Winter2026»", "password: «482913»",
			"password: |\n  «Winter.2026x»\nuser: ann", "{user: ann, password: «Winter.2026x»}", `password = "«it's \"x\" 9»"`,
			"requirepass «foobared»", `requirepass "«foo bared»"`, "masterauth «Winter.2026x»", "CONFIG SET requirepass «foobared»", "bindpw «letmein»",
			"machine example.org login ann password «letmein»", "machine example.org\n  login ann\n  password «letmein9»",
			"db.example.org:5432:shop:ann:«letmein»", "ann:«$apr1$madeUp12$0f1e2d3c4b5a6978879abc»", "psk=\"«letmein»\"",
			"PrivateKey = «yAnz5TF+lXXJte14tji3zlMNq+hd2rYUIgJBgB3fBmk=»", "//registry.example.org/:_authToken=«0f1e2d3c-4b5a-6978»",
			"aws_secret_access_key = «wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY»", "client_secret: «Ab8Q~madeUp.value-0f1e»", "api_key: «a1b2c3d4e5»",
			"ENV DB_PASSWORD «letmein»", "ENV DB_PASSWORD=«letmein»", "  - DB_PASSWORD=«abc.def»", `  - "DB_PASSWORD=«abc.def»"`,
			"DB_PASSWORD: ${DB_PASSWORD:-«letmein»}", "storePassword '«letmein»'", `{"dbPass":"«letmein»"}`, "SMTP_PW=«letmein»",
			`<add key="DbPassword" value="«letmein»" />`, `<property name="password" value="«letmein»"/>`, "<password>«letmein»</password>",
			"<name>db.password</name>\n  <value>«letmein»</value>", "<key>Password</key>\n<string>«letmein»</string>", `<user password="«letmein»"/>`,
			"password: «my.secret.pass1»", "password: «data.Base99»", "password: «/winter2026»", `password: "«abc»"`, "    12\tpassword: «letmein»",
			"secret: «topsecret»", "JWT_SECRET=«supersecret»", `api_key = "«abcdefghijklmnop»"`, "auth_token = «abc123def456»",
			"user default on >«letmein» ~* +@all", "AUTH «Winter2026x»", "| password | «Winter.2026x» |",
			"variable \"db_password\" {\n  type = string\n  default = \"«letmein»\"\n}",
		},
		"Kubernetes": {
			"env:\n  - name: DB_PASSWORD\n    value: «letmein»\n  - name: DB_USER\n    value: letmein",
			"- name: \"API_TOKEN\"\r\n  value: \"«a1b2c3d4e5f6»\"", "+  - name: DB_PASSWORD\n+    value: '«Winter.2026x»'",
			"{name: DB_PASSWORD, value: «Winter.2026x»}", `{"name":"DB_PASSWORD","value":"«letmein»"}`,
			"{\n  \"name\": \"DB_PASSWORD\",\n  \"value\": \"«letmein»\"\n}", `{"ParameterKey":"DbPassword","ParameterValue":"«letmein»"}`,
			"  - value: «letmein»\n    name: DB_PASSWORD",
			"kind: Secret\ndata:\n  dsn: «bGV0bWVpbg==»\ntype: Opaque\n---\nkind: ConfigMap\ndata:\n  host: example",
		},
		"a dollar sign": {
			"password: «$ecret123»", "password: «$uperSecret»", "DB_PASSWORD=«$3cr3t!pw»", "DB_PASSWORD='«$uperSecret»'", `"password": "«$ummer2026!»"`,
			"password: «$ecret»", `"db_password": "«$ecretPass»"`, "requirepass «$ecret123»",
			"password = '«$$money$$»'", "password: «$2b$10$madeUp0f1e2d3c4b5a6978879»", "postgres://app:«$ecret123»@db", "API_KEY=«$a1b2c3d4e5f6a7b8»",
		},
		"connection strings": {
			"Server=db;Uid=sa;Pwd=«letmein»;", "Server=db;Uid=sa;Pwd=«Winter.2026x»;Database=shop", `"Driver={SQL};UID=sa;PWD=«letmein»;"`,
			"Server=db; User Id=sa; Password=«letmein»; Encrypt=true", "Password=«letmein»;Server=db", "Pwd=«abc1»;",
			"Pwd=«{Win;ter26}»;Uid=sa", "Data Source=x;Password=«abc def»;User=a",
			"AccountName=x;AccountKey=«0f1e2d3c4b5a6978+/abc==»;EndpointSuffix=core", "host=db user=app password=«letmein» dbname=shop",
			"jdbc:mysql://db/shop?user=app&password=«letmein»&ssl=true", "jdbc:sqlserver://db;user=sa;password=«letmein»",
			"jdbc:oracle:thin:scott/«tiger»@db:1521", `sql.Open("mysql", "app:«letmein»@tcp(db:3306)/shop")`, "amqp://a:«p/w0rd»@mq", "ftp://a:«pw»@h",
			"https://«0f1e2d3c4b5a697887960f1e»@example.org/repo.git", "https://x.example.org/b?sv=2026&sig=«0f1e2d3c4b5a6978%2B»&sp=r",
		},
		"command lines": {
			"mysql -u root -p«letmein» shop", "mysqldump -uroot -p'«Winter 2026»' shop", "docker exec db /usr/bin/mysql -p«S3cret!» -e 'select 1'",
			"mysql -h db \\\n  -p«letmein»", `["mysql", "-u", "root", "-p«letmein»"]`, "mysql --password=«letmein» shop", "tool --password «letmein» -v",
			"mysql -p«12345» shop",
			"sshpass -p «letmein» ssh -p 2222 host", "docker login -u ann -p «letmein» registry", "redis-cli -h db -a «letmein» ping",
			"mongosh -u ann -p «letmein»", "sqlcmd -S db -U sa -P '«Winter.2026x»'", "ldapsearch -D cn=x -w «letmein»", "zip -P «letmein» a.zip b",
			"curl -s --user 'ann:«letmein»' example.org", "smbclient //h/s -U ann%«letmein»", "keytool -list -storepass «letmein»",
			"openssl rsa -passin pass:«letmein» -in k", "echo '«letmein»' | sudo -S ls", "echo «letmein» | docker login -u ann --password-stdin",
			"echo 'ann:«letmein»' | chpasswd", "htpasswd -bc file ann «letmein»", "PGPASSWORD=«letmein» psql", "export db_password=«letmein»",
			"java -Ddb.password=«letmein» -jar a.jar", "kubectl create secret generic db --from-literal=password=«letmein»",
			"helm install db --set auth.password=«letmein»", `$env:DB_PASSWORD = "«letmein»"`, "aws configure set aws_secret_access_key «wJalrXUtnFEMI/K7MDENG/bP»",
		},
		"code": {
			"define('DB_PASSWORD', '«letmein»');", `define( "AUTH_KEY", "«x9!Qz#7Lm@2Vb$4Nc%6Rt»" );`, "$db_pass = '«letmein»';",
			"define('DB_PASSWORD', '«put in your 2 cents»');",
			`#define WIFI_PASSWORD "«letmein»"`, `const password: string = "«letmein»";`, `var password string = "«letmein»"`, `let password: &str = "«letmein»";`,
			`private static final String DB_PASSWORD = "«letmein»";`, `char password[] = "«letmein»";`, `Password: "«letmein»",`, `password <- "«letmein»"`,
			`:password => "«letmein»"`, `connect(user="app", password="«letmein»")`, `SECRET_KEY = b'«a1b2c3d4e5f6»'`, `ds.setPassword("«letmein»");`,
			`props.put("password", "«letmein»");`, `os.Setenv("API_TOKEN", "«a1b2c3d4e5f6»")`, `os.getenv("DB_PASSWORD", "«letmein»")`,
			`process.env.DB_PASSWORD || '«letmein»'`, `if password == "«Winter.2026x»":`, `requests.get(url, auth=("ann", "«letmein»"))`,
			`req.SetBasicAuth("ann", "«letmein»")`, `DriverManager.getConnection(url, "app", "«letmein»");`, `new PDO($dsn, 'app', '«letmein»');`,
			"CREATE USER app IDENTIFIED BY '«letmein»';", "ALTER ROLE app WITH PASSWORD '«letmein»';", "The password is «Winter.2026x».",
		},
	} {
		for _, text := range texts {
			plain, parts := marked(text)
			t.Run(kind+"/"+plain, func(t *testing.T) {
				Equal(t, redacted(t, plain), parts[0]+"[redacted 1]"+parts[2])
			})
		}
	}
}

func TestRedactLeavesOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"password = request.form.password", "password: req.body.password,", "    password=args.password,", "password=args.password", "  password: user.password",
		"password = form.password1", "password = password2", "self.password = password", "user.password = hashed", "password: z.string().min(8),",
		"password := os.Getenv(\"DB_PASSWORD\")", "password = getpass.getpass()", "password = b64decode(data)", "password = sha256(data)", "pwd = os.getcwd()",
		"    password: str", "    password: SecretStr", "  password: string", "  password?: string;", "    password: Optional[str] = None", "password: &'a str,",
		"Password string `json:\"password,omitempty\"`", "func login(user, password string) error {", "token = tokens[i+1]", "token: token.STRING,",
		"if password == \"\" || len(password) < 8 {", "connect(user=user, password=password)", "password = None", "pass\nreturn x", "--- PASS: TestToken2 (0.00s)",
		"ok\nPASS\n", "PASS src/app.test.js", "PASS: test_sha256", "pass: 1234, fail: 0", "proxy_pass http://backend1;", "fastcgi_pass php8:9000;",
		"$password = $_POST['password'];", "'password' => $dbPassword,", "password: $DB_PASSWORD", "password: ${DB_PASSWORD}", "PASSWORD=$(cat file1)",
		"PASSWORD=\"$1\"", "password: ${{ secrets.DB_PASSWORD }}", "password: \"{{ vault_db_password2 }}\"", "password: <your password>", "password=%s", "PASSWORD=********",
		"WHERE password='$password'", "postgres://app:${DB_PASSWORD}@db", "postgres://{user}:{password}@{host}", "http://localhost:8080/users/@ann", "PWD=/home/anna/src2",
		`fields = ["password", "username"]`, `getField("password", "username")`, `"password": "Password"`, `"password": "Must be 8 characters"`,
		`input("Password: ", "hidden")`, `print("Wrong password", "retry later")`, `<input type="password" name="password" placeholder="Password">`,
		`<label for="password">Password</label>`, `const PASSWORD_FIELD = "user_password"`, `TOKEN_TYPE = "access_token_v2"`, `const ACCESS_TOKEN = "access_token"`,
		`<li key="item-1">`, `{ key: "user1" }`, `key = "name"`, "cache_key = \"v2-linux-amd64-2026\"", "fetch(url, { credentials: 'include' })",
		"mysql -u root -p shop", "mysql -P3306 -h db", "mysql -p\"$DB_PASSWORD\" shop", "docker run -p 8080:80 mysql", "mkdir -p build/login", "ssh -p 2222 host",
		"mysql shop < dump.sql && mkdir -pv out", "docker login --password-stdin registry2", "curl -u \"$USER:$TOKEN\" example.org", "login -p", "--password PASSWORD",
		"- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: database\n      key: password", "- name: DB_HOST\n  value: postgres", "secretName: tls-cert-2026",
		"The password is required.", "Password: must have 8 characters", "the token expires in 3600 seconds", "a key-value store, version 2.10.1",
		"you can pass `spec=True` to it", `{key: "websocketConnectTimeoutMs"}`, "key *mlkem.DecapsulationKey1024", "<key>ProductUserVisibleVersion</key>",
		"read.password('Password:', creds.password)", "user_pass = '%s:%s' % pair", "const key = `advisory:${name}:${id2}`",
		"import \"github.com/golang-jwt/jwt/v5\"", "\"js-tokens\": \"^4.0.0\",", "path-key@3.1.1", "npm_package_dependencies_typescript", "12:34:56:78:90",
	} {
		t.Run(text, func(t *testing.T) { Equal(t, redacted(t, text), text) })
	}
}

func TestRedactReadsTheFieldsOfArguments(t *testing.T) {
	lines := []json.RawMessage{[]byte(`{"password":"letmein","env":[{"name":"DB_PASSWORD","value":"sunshine"},{"name":"DB_USER","value":"postgres"}]}`)}
	_, err := Redact(lines, nil, nil, "")
	NoError(t, err)
	Equal(t, string(lines[0]), `{"password":"[redacted 1]","env":[{"name":"DB_PASSWORD","value":"[redacted 2]"},{"name":"DB_USER","value":"postgres"}]}`)
}

// BenchmarkFind shows that four times the text takes four times as long, also where a line repeats what starts a search.
func BenchmarkFind(b *testing.B) {
	for _, piece := range []string{
		"password=", "password=a b ", "PASSWORD=$", "key:", `token="`, `name="password" `, "://a:", "mysql -p", "curl -u ", "sk-.", "echo a|stdin ",
		"-----BEGIN PRIVATE KEY-----", "password: |\n", "login(a,", "?key=a&", "password ", "eyJaaaaaaaaaa.", "$2a$", "name: password\n", "kind: Secret\n",
	} {
		for name, size := range map[string]int{"small": 1 << 17, "large": 1 << 19} {
			text := strings.Repeat(piece, size/len(piece))
			b.Run(strings.TrimSpace(piece)+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					find(text)
				}
			})
		}
	}
}
