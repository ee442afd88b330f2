openapi: 3.1.0
info:
  title: sessiond
  version: 0.1.0
  description: |
    The manager's API; api.md is its manual. Replies hold exactly the keys given here, and later
    releases may add more. In a request, null is the same as absent, and an unknown key or query
    parameter is an error. `x-authority` is the least that a token needs: `use`, `session`,
    `tenant` or `operator`. The unix socket needs no token, and is the operator's.
servers:
  - url: https://{node}
    variables: {node: {default: "node.example.com:8443"}}
security:
  - token: []

paths:
  /v1/sessions:
    post:
      operationId: createSession
      summary: Create a session, and wait until it is ready
      x-authority: tenant
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - {name: brief, in: query, description: Leave the settings out, schema: {type: boolean}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SessionRequest"}}}
      responses:
        "201":
          description: The session
          headers:
            Idempotent-Replayed:
              description: An earlier request with this key made it
              schema: {const: "true"}
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Session"
                  - type: object
                    required: [id, name, warnings]
                    additionalProperties: false
                    properties:
                      id: {type: string}
                      name: {type: [string, "null"]}
                      warnings: {$ref: "#/components/schemas/Texts"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listSessions
      summary: List sessions, oldest first
      x-authority: use
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
        - {name: all, in: query, description: Ended ones too, schema: {type: boolean}}
        - {name: tenant, in: query, schema: {type: string}}
        - name: label
          in: query
          description: KEY=VALUE or KEY; all must match
          schema: {$ref: "#/components/schemas/Texts"}
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/SessionList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}:
    parameters: [$ref: "#/components/parameters/session"]
    get:
      operationId: getSession
      summary: Show a session, running or ended
      x-authority: use
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: extendSession
      summary: Set a TTL from now, and start the idle count again; 0 removes either
      x-authority: session
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                ttl: {$ref: "#/components/schemas/Duration"}
                idle_timeout: {$ref: "#/components/schemas/Duration"}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: destroySession
      summary: Destroy a session, and wait until nothing is left
      x-authority: session
      responses:
        "200":
          description: The ended session
          content:
            application/json:
              schema: {allOf: [$ref: "#/components/schemas/Session"], required: [already_ended]}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/pause:
    parameters: [$ref: "#/components/parameters/session"]
    post:
      operationId: pauseSession
      summary: Freeze every process
      x-authority: session
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/resume:
    parameters: [$ref: "#/components/parameters/session"]
    post:
      operationId: resumeSession
      summary: Thaw a paused session
      x-authority: session
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/events:
    parameters: [$ref: "#/components/parameters/session"]
    get:
      operationId: listSessionEvents
      summary: Read or follow a session's events
      x-authority: use
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
        - {name: Last-Event-ID, in: header, description: Beats `after`, schema: {type: integer}}
      responses:
        "200":
          description: A page; or a stream that ends after session.ended, with `seq` as each `id:`
          content:
            application/json: {schema: {$ref: "#/components/schemas/SessionEventList"}}
            text/event-stream: {x-item: {$ref: "#/components/schemas/SessionEvent"}}
        default: {$ref: "#/components/responses/Error"}

  /v1/sessions/{session}/charge:
    parameters: [$ref: "#/components/parameters/session"]
    post:
      operationId: chargeSession
      summary: Add to a session's cost
      x-authority: session
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Charge"}}}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/tools/{tool}:
    parameters:
      - $ref: "#/components/parameters/session"
      - name: tool
        in: path
        required: true
        schema: {enum: [write, read, list, note, ping, exec, edit, fetch]}
    post:
      operationId: callTool
      summary: Perform one of an agent's tools, as one call of the budget
      description: docs/mcp.md lists each tool's arguments and result.
      x-authority: use
      parameters:
        - name: withheld
          in: query
          description: Only count, record and refuse it
          schema: {type: boolean}
      requestBody:
        content: {application/json: {schema: {type: object, additionalProperties: true}}}
      responses:
        "200":
          description: The tool's result, with some of these keys
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                patternProperties:
                  "^(name|name_base64|type|mode|mtime|call|session|id)$": {type: string}
                  "^(content|encoding|url|content_type|stdout|stderr)$": {type: string}
                  "^(size|uid|gid|replacements|bytes|calls|status)$": {type: integer}
                  "^(exit_code|duration_ms)$": {type: integer}
                  "^(next_offset|calls_left|signal)$": {type: [integer, "null"]}
                  "^(next_page|blocked)$": {type: [string, "null"]}
                  "^(truncated|timed_out|oom_killed)$": {type: boolean}
                  "^(data|refused|failed|notices)$": {type: array}
                  "^secrets$": {type: object, additionalProperties: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /v1/hold:
    post:
      operationId: holdSession
      summary: Create a session that ends when this request's connection does
      x-authority: tenant
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SessionRequest"}}}
      responses:
        "200":
          description: A line when it is ready, one every 15 s, and one when it has ended
          content:
            application/x-ndjson:
              x-item:
                type: object
                additionalProperties: false
                required: [type]
                properties:
                  type: {enum: [started, alive, ended]}
                  session: {$ref: "#/components/schemas/Session"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/snapshot:
    parameters: [$ref: "#/components/parameters/session"]
    post:
      operationId: snapshotSession
      summary: Store a session's files as an image
      x-authority: tenant
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/SnapshotRequest"}}}
      responses:
        "201": {$ref: "#/components/responses/Image"}
        default: {$ref: "#/components/responses/Error"}

  /v1/sessions/{session}/allow:
    parameters: [$ref: "#/components/parameters/session"]
    post:
      operationId: allowHosts
      summary: Add to a running session's allow list
      x-authority: session
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/HostChangeRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/HostChange"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/revoke:
    parameters: [$ref: "#/components/parameters/session"]
    post:
      operationId: revokeHosts
      summary: Take hosts away, and cut their connections
      x-authority: session
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/HostChangeRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/HostChange"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/hosts:
    parameters: [$ref: "#/components/parameters/session"]
    put:
      operationId: replaceHosts
      summary: Replace the allow entries and the revocations, in one step
      x-authority: session
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [allow, deny]
              properties:
                allow: {$ref: "#/components/schemas/Texts"}
                deny: {$ref: "#/components/schemas/Texts"}
      responses:
        "200": {$ref: "#/components/responses/HostChange"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/mocks:
    parameters: [$ref: "#/components/parameters/session"]
    post:
      operationId: addMock
      summary: Allow a name, and lead it to a port on the manager's loopback
      x-authority: operator
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [host, port]
              properties:
                host: {type: string, description: "`NAME` or `NAME:PORT`"}
                port: {type: integer, minimum: 1, maximum: 65535}
      responses:
        "200": {$ref: "#/components/responses/HostChange"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/events/sync:
    parameters: [$ref: "#/components/parameters/session"]
    post:
      operationId: syncEvents
      summary: Wait until the network's events so far are stored
      x-authority: use
      responses:
        "200":
          description: They are stored
          content: {application/json: {schema: {type: object, additionalProperties: false}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/approvals:
    get:
      operationId: listApprovals
      summary: List the waiting requests, oldest first
      x-authority: use
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
        - {name: session, in: query, schema: {type: string}}
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/ApprovalList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/approvals/{approval}:
    parameters: [$ref: "#/components/parameters/approval"]
    get:
      operationId: getApproval
      summary: Show a waiting request
      x-authority: use
      responses:
        "200": {$ref: "#/components/responses/Approval"}
        default: {$ref: "#/components/responses/Error"}
  /v1/approvals/{approval}/approve:
    parameters: [$ref: "#/components/parameters/approval"]
    post:
      operationId: approve
      summary: Let the waiting connections go on
      x-authority: session
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/ApproveRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/Approval"}
        default: {$ref: "#/components/responses/Error"}
  /v1/approvals/{approval}/deny:
    parameters: [$ref: "#/components/parameters/approval"]
    post:
      operationId: deny
      summary: Refuse the waiting connections
      x-authority: session
      responses:
        "200": {$ref: "#/components/responses/Approval"}
        default: {$ref: "#/components/responses/Error"}

  /v1/run:
    post:
      operationId: run
      summary: Run one command in a session of its own, which ends with it
      x-authority: tenant
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/upgradeToExec"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [session, exec]
              properties:
                session: {$ref: "#/components/schemas/SessionRequest"}
                exec: {$ref: "#/components/schemas/ExecRequest"}
      responses:
        "101": {$ref: "#/components/responses/ExecFrames"}
        "200": {$ref: "#/components/responses/ExecOutput"}
        "202": {$ref: "#/components/responses/ExecStarted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/exec:
    parameters: [$ref: "#/components/parameters/session"]
    post:
      operationId: exec
      summary: Run a command; unless it is in the background, it is killed if the client goes away
      x-authority: use
      parameters: [$ref: "#/components/parameters/upgradeToExec"]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ExecRequest"}}}
      responses:
        "101": {$ref: "#/components/responses/ExecFrames"}
        "200": {$ref: "#/components/responses/ExecOutput"}
        "202": {$ref: "#/components/responses/ExecStarted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/execs:
    parameters: [$ref: "#/components/parameters/session"]
    get:
      operationId: listExecs
      summary: List background commands
      x-authority: use
      parameters: [$ref: "#/components/parameters/page", $ref: "#/components/parameters/limit"]
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/ExecList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/execs/{exec}:
    parameters: [$ref: "#/components/parameters/session", $ref: "#/components/parameters/exec"]
    get:
      operationId: getExec
      summary: Show a background command, wait for it, or attach to it
      x-authority: use
      parameters:
        - {name: wait, in: query, description: Reply with its output, schema: {type: boolean}}
        - {name: encoding, in: query, schema: {$ref: "#/components/schemas/Encoding"}}
        - $ref: "#/components/parameters/upgradeToExec"
      responses:
        "101": {$ref: "#/components/responses/ExecFrames"}
        "200":
          description: The command; with `wait`, or as lines, its recent output and its result
          content:
            application/json:
              schema:
                oneOf: [$ref: "#/components/schemas/Exec", $ref: "#/components/schemas/ExecOutput"]
            application/x-ndjson: {x-item: {$ref: "#/components/schemas/ExecLine"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/execs/{exec}/signal:
    parameters: [$ref: "#/components/parameters/session", $ref: "#/components/parameters/exec"]
    post:
      operationId: signalExec
      summary: Signal a command's process group
      x-authority: use
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {signal: {type: [integer, string], default: TERM}}
      responses:
        "200":
          description: The signal was sent
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [id, signal]
                properties: {id: {$ref: "#/components/schemas/Id"}, signal: {type: integer}}
        default: {$ref: "#/components/responses/Error"}

  /v1/sessions/{session}/files:
    parameters:
      - $ref: "#/components/parameters/session"
      - $ref: "#/components/parameters/path"
      - $ref: "#/components/parameters/user"
    get:
      operationId: readFile
      summary: Read a regular file
      x-authority: use
      responses:
        "200":
          description: Its bytes; a failure part-way leaves out the last chunk
          content: {application/octet-stream: {}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: writeFile
      summary: Write a file, whole or not at all, and make its parents
      x-authority: use
      parameters:
        - $ref: "#/components/parameters/mode"
        - {name: mtime, in: query, description: Seconds since 1970, schema: {type: integer}}
      requestBody:
        required: true
        content: {application/octet-stream: {}}
      responses:
        "200": {$ref: "#/components/responses/FileEntry"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeFile
      summary: Remove a file, link or folder
      x-authority: use
      parameters: [{name: recursive, in: query, schema: {type: boolean}}]
      responses:
        "200": {$ref: "#/components/responses/FileEntry"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/files/tree:
    parameters:
      - $ref: "#/components/parameters/session"
      - $ref: "#/components/parameters/path"
      - $ref: "#/components/parameters/user"
    get:
      operationId: readTree
      summary: Read a folder
      x-authority: use
      responses:
        "200":
          description: A tar archive; a failure part-way leaves out the last chunk
          content: {application/x-tar: {}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: writeTree
      summary: Unpack an archive into a folder, whole or not at all
      x-authority: use
      requestBody:
        required: true
        content: {application/x-tar: {}}
      responses:
        "200": {$ref: "#/components/responses/FileEntry"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/files/stat:
    parameters:
      - $ref: "#/components/parameters/session"
      - $ref: "#/components/parameters/path"
      - $ref: "#/components/parameters/user"
    get:
      operationId: statFile
      summary: Describe a path
      x-authority: use
      parameters:
        - {name: follow, in: query, description: What a link leads to, schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/FileEntry"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/files/list:
    parameters:
      - $ref: "#/components/parameters/session"
      - $ref: "#/components/parameters/path"
      - $ref: "#/components/parameters/user"
    get:
      operationId: listFiles
      summary: List a folder, by name
      x-authority: use
      parameters: [$ref: "#/components/parameters/page", $ref: "#/components/parameters/limit"]
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/FileEntryList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/files/mkdir:
    parameters:
      - $ref: "#/components/parameters/session"
      - $ref: "#/components/parameters/path"
      - $ref: "#/components/parameters/user"
    post:
      operationId: makeFolder
      summary: Make a folder and its parents
      x-authority: use
      parameters: [$ref: "#/components/parameters/mode"]
      responses:
        "200": {$ref: "#/components/responses/FileEntry"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/files/move:
    parameters:
      - $ref: "#/components/parameters/session"
      - $ref: "#/components/parameters/path"
      - $ref: "#/components/parameters/user"
    post:
      operationId: moveFile
      summary: Give a file or folder another path
      x-authority: use
      parameters:
        - {name: to, in: query, required: true, schema: {type: string}}
        - {name: replace, in: query, schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/FileEntry"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{session}/ports/{port}:
    parameters:
      - $ref: "#/components/parameters/session"
      - {name: port, in: path, required: true, schema: {type: integer, minimum: 1, maximum: 65535}}
    get:
      operationId: connectPort
      summary: Join a TCP server on the session's loopback
      x-authority: use
      parameters: [{name: Upgrade, in: header, required: true, schema: {const: sessiond-port/1}}]
      responses:
        "101":
          description: The connection now carries that server's bytes, unframed
        default: {$ref: "#/components/responses/Error"}

  /v1/volumes:
    post:
      operationId: createVolume
      summary: Make a volume
      x-authority: tenant
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/VolumeRequest"}}}
      responses:
        "201": {$ref: "#/components/responses/Volume"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listVolumes
      summary: List the caller's volumes, by name
      x-authority: tenant
      parameters: [$ref: "#/components/parameters/page", $ref: "#/components/parameters/limit"]
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/VolumeList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/volumes/{name}:
    parameters: [$ref: "#/components/parameters/name"]
    get:
      operationId: getVolume
      summary: Show a volume
      x-authority: tenant
      responses:
        "200": {$ref: "#/components/responses/Volume"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeVolume
      summary: Erase a volume that no session uses
      x-authority: tenant
      responses:
        "200": {$ref: "#/components/responses/Volume"}
        default: {$ref: "#/components/responses/Error"}

  /v1/images:
    post:
      operationId: importImage
      summary: Import an archive
      x-authority: tenant
      parameters:
        - {name: name, in: query, schema: {type: string}}
        - {name: digest, in: query, description: To verify, schema: {type: string}}
        - {name: source, in: query, description: A key to find it by, schema: {type: string}}
        - {name: platform, in: query, description: Such as linux/arm64, schema: {type: string}}
        - name: tags
          in: query
          description: Whether to take the names that the archive gives
          schema: {type: boolean, default: true}
      requestBody:
        required: true
        content: {application/octet-stream: {}}
      responses:
        "201": {$ref: "#/components/responses/Image"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listImages
      summary: List the caller's images and the operator's
      x-authority: tenant
      parameters: [$ref: "#/components/parameters/page", $ref: "#/components/parameters/limit"]
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/ImageList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/images/pull:
    post:
      operationId: pullImage
      summary: Fetch an image from a registry
      x-authority: tenant
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PullRequest"}}}
      responses:
        "200":
          description: Lines as they come, if Accept asks for them
          content: {application/x-ndjson: {x-item: {$ref: "#/components/schemas/PullLine"}}}
        "201": {$ref: "#/components/responses/Image"}
        default: {$ref: "#/components/responses/Error"}
  /v1/images/build:
    post:
      operationId: buildImage
      summary: Run commands on an image, and store the result
      x-authority: tenant
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/BuildRequest"}}}
      responses:
        "200":
          description: Lines as they come, if Accept asks for them
          content: {application/x-ndjson: {x-item: {$ref: "#/components/schemas/BuildLine"}}}
        "201": {$ref: "#/components/responses/Image"}
        default: {$ref: "#/components/responses/Error"}
  /v1/images/prune:
    post:
      operationId: pruneImages
      summary: Remove the unnamed images that nothing uses
      x-authority: tenant
      parameters:
        - {name: all, in: query, description: Named ones too, schema: {type: boolean}}
      responses:
        "200":
          description: What was removed
          content: {application/json: {schema: {$ref: "#/components/schemas/Pruned"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/images/{reference}/export:
    parameters: [$ref: "#/components/parameters/reference"]
    get:
      operationId: exportImage
      summary: Write an image as an OCI archive
      x-authority: tenant
      responses:
        "200":
          description: The archive
          content: {application/x-tar: {}}
        default: {$ref: "#/components/responses/Error"}
  /v1/images/{reference}:
    parameters: [$ref: "#/components/parameters/reference"]
    get:
      operationId: getImage
      summary: Show an image
      x-authority: tenant
      responses:
        "200": {$ref: "#/components/responses/Image"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeImage
      summary: Remove a name, and with its last the image
      x-authority: tenant
      responses:
        "200": {$ref: "#/components/responses/Image"}
        default: {$ref: "#/components/responses/Error"}

  /v1/environments:
    post:
      operationId: createEnvironment
      summary: Store an environment under its `name`
      x-authority: tenant
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/EnvironmentRequest"}}}
      responses:
        "201": {$ref: "#/components/responses/Environment"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listEnvironments
      summary: List the caller's environments and the operator's
      x-authority: tenant
      parameters: [$ref: "#/components/parameters/page", $ref: "#/components/parameters/limit"]
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/EnvironmentList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/environments/{name}:
    parameters: [$ref: "#/components/parameters/name"]
    put:
      operationId: putEnvironment
      summary: Store an environment (201), or replace it (200)
      x-authority: tenant
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/EnvironmentRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/Environment"}
        "201": {$ref: "#/components/responses/Environment"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: getEnvironment
      summary: Show an environment
      x-authority: tenant
      responses:
        "200": {$ref: "#/components/responses/Environment"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeEnvironment
      summary: Remove an environment; its sessions go on
      x-authority: tenant
      responses:
        "200": {$ref: "#/components/responses/Environment"}
        default: {$ref: "#/components/responses/Error"}

  /v1/secrets:
    get:
      operationId: listSecrets
      summary: List the tenant's secrets, without their values
      x-authority: tenant
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/SecretList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/secrets/{name}:
    parameters: [$ref: "#/components/parameters/name"]
    put:
      operationId: putSecret
      summary: Set a secret
      x-authority: tenant
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SecretRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/Secret"}
        "201": {$ref: "#/components/responses/Secret"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: getSecret
      summary: Show a secret, without its value
      x-authority: tenant
      responses:
        "200": {$ref: "#/components/responses/Secret"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeSecret
      summary: Remove a secret
      x-authority: tenant
      responses:
        "200": {$ref: "#/components/responses/Secret"}
        default: {$ref: "#/components/responses/Error"}

  /v1/tenants:
    post:
      operationId: addTenant
      summary: Add a tenant, which needs `name`
      x-authority: operator
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TenantRequest"}}}
      responses:
        "201": {$ref: "#/components/responses/Tenant"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listTenants
      summary: List tenants; a tenant sees only itself
      x-authority: tenant
      parameters: [$ref: "#/components/parameters/page", $ref: "#/components/parameters/limit"]
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/TenantList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tenants/{name}:
    parameters: [$ref: "#/components/parameters/name"]
    get:
      operationId: getTenant
      summary: Show a tenant's settings and usage
      x-authority: tenant
      responses:
        "200": {$ref: "#/components/responses/Tenant"}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: changeTenant
      summary: Merge settings; here null restores a default
      x-authority: operator
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TenantRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/Tenant"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeTenant
      summary: Remove a tenant that has no session or volume
      x-authority: operator
      responses:
        "200": {$ref: "#/components/responses/Tenant"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tenants/{name}/events:
    parameters: [$ref: "#/components/parameters/name"]
    get:
      operationId: listTenantEvents
      summary: Read a tenant's audit log
      x-authority: tenant
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/TenantEventList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens:
    post:
      operationId: createToken
      summary: Make a token
      x-authority: tenant
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TokenRequest"}}}
      responses:
        "201":
          description: The token, with its text this once
          content: {application/json: {schema: {$ref: "#/components/schemas/NewToken"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listTokens
      summary: List tokens
      x-authority: tenant
      parameters: [$ref: "#/components/parameters/page", $ref: "#/components/parameters/limit"]
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {$ref: "#/components/schemas/TokenList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: revokeToken
      summary: Revoke a token and those made with it, and cut their requests
      x-authority: tenant
      responses:
        "200":
          description: The revoked token
          content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      operationId: health
      summary: Whether the manager answers
      security: []
      x-authority: use
      responses:
        "200":
          description: It does
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Counters and gauges
      x-authority: operator
      responses:
        "200":
          description: Prometheus's text format
          content: {text/plain: {}}
        default: {$ref: "#/components/responses/Error"}
  /v1/doctor:
    get:
      operationId: doctor
      summary: Check what the host offers
      x-authority: operator
      responses:
        "200":
          description: The checks
          content: {application/json: {schema: {$ref: "#/components/schemas/Examination"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/console:
    post:
      operationId: openConsole
      summary: Serve the console on the manager's loopback, for as long as this request lasts
      x-authority: operator
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {ttl: {$ref: "#/components/schemas/Duration"}}
      responses:
        "200":
          description: Lines; `opened`, then `signed_in` if the code is used, then `done`
          content:
            application/x-ndjson:
              x-item:
                type: object
                additionalProperties: false
                required: [type]
                properties:
                  type: {enum: [opened, signed_in, done]}
                  url: {type: string}
                  code: {type: string}
                  expires_at: {$ref: "#/components/schemas/Time"}
                  console:
                    type: object
                    additionalProperties: false
                    properties: {reason: {enum: [ttl, unused]}}
        default: {$ref: "#/components/responses/Error"}
  /v1/node:
    get:
      operationId: getNode
      summary: This node's capacity, drain and declared files
      x-authority: operator
      responses:
        "200":
          description: The node
          content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/node/drain:
    post:
      operationId: drainNode
      summary: Refuse new sessions
      x-authority: operator
      responses:
        "200":
          description: The node, at once
          content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: cancelDrain
      summary: Take new sessions again
      x-authority: operator
      responses:
        "200":
          description: The node
          content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/shutdown:
    post:
      operationId: shutdown
      summary: Destroy every session, and stop the manager
      x-authority: operator
      responses:
        "200":
          description: The sessions are gone
          content: {application/json: {schema: {$ref: "#/components/schemas/Shutdown"}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  parameters:
    session:
      {name: session, in: path, required: true, description: Id or name, schema: {type: string}}
    exec: {name: exec, in: path, required: true, schema: {type: string}}
    approval: {name: approval, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    reference:
      name: reference
      in: path
      required: true
      description: A name, a digest, 12 or more of its first digits, or source:KEY
      schema: {type: string}
    page: {name: page, in: query, description: An earlier `next_page`, schema: {type: string}}
    limit:
      {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    after: {name: after, in: query, description: Skip up to this `seq`, schema: {type: integer}}
    path:
      name: path
      in: query
      required: true
      description: Inside the session; relative to the image's working directory, or /scratch
      schema: {type: string}
    user:
      name: user
      in: query
      description: USER[:GROUP]; by default the image's user, or root
      schema: {type: string}
    mode: {name: mode, in: query, description: Octal, schema: {type: string}}
    idempotencyKey: {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 255}}
    upgradeToExec:
      name: Upgrade
      in: header
      description: "With `Connection: Upgrade`"
      schema: {const: sessiond-exec/1}

  responses:
    ExecFrames:
      description: The connection now carries frames both ways; see api.md
    ExecOutput:
      description: The result; with that Accept header, lines as they come
      content:
        application/json: {schema: {$ref: "#/components/schemas/ExecOutput"}}
        application/x-ndjson: {x-item: {$ref: "#/components/schemas/ExecLine"}}
    Error:
      description: A failure; api.md gives each code's status
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    ExecStarted:
      description: The command runs in the background
      content: {application/json: {schema: {$ref: "#/components/schemas/ExecStarted"}}}
    Session:
      description: The session
      content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}
    FileEntry:
      description: What is at the path, or was
      content: {application/json: {schema: {$ref: "#/components/schemas/FileEntry"}}}
    Volume:
      description: The volume
      content: {application/json: {schema: {$ref: "#/components/schemas/Volume"}}}
    Image:
      description: The image
      content: {application/json: {schema: {$ref: "#/components/schemas/Image"}}}
    Environment:
      description: The environment
      content: {application/json: {schema: {$ref: "#/components/schemas/Environment"}}}
    HostChange:
      description: The change is in force
      content: {application/json: {schema: {$ref: "#/components/schemas/HostChange"}}}
    Approval:
      description: The request
      content: {application/json: {schema: {$ref: "#/components/schemas/Approval"}}}
    Secret:
      description: The secret
      content: {application/json: {schema: {$ref: "#/components/schemas/Secret"}}}
    Tenant:
      description: The tenant
      content: {application/json: {schema: {$ref: "#/components/schemas/Tenant"}}}

  schemas:
    Id: {type: string, description: Opaque}
    Time: {type: string, format: date-time, pattern: '^\d{4}-\d\d-\d\dT[\d:.]+Z$'}
    Digest: {type: string, pattern: "^sha256:[0-9a-f]{64}$"}
    Size: {type: [integer, string], description: 'Bytes, or such as "64M"'}
    Duration: {type: [number, string, "null"], description: 'Seconds, or such as "30s"'}
    Strings: {type: object, additionalProperties: {type: string}}
    Texts: {type: array, items: {type: string}}
    Encoding: {enum: [utf8, base64], default: utf8}
    Error:
      type: object
      additionalProperties: false
      required: [error]
      properties:
        error:
          type: object
          additionalProperties: false
          required: [code, message, remedy]
          properties:
            code:
              enum: [invalid, unauthorized, forbidden, not_found, image_not_found,
                method_not_allowed, conflict, session_ended, too_large, unsupported, limit_reached,
                quota_exceeded, budget_spent, internal, unavailable, node_unavailable, no_space,
                upgrade_required]
            message: {type: string}
            remedy: {type: string}

    SettingsRequest:
      description: See environments.md
      type: object
      properties:
        image: {type: string}
        labels: {$ref: "#/components/schemas/Strings"}
        network:
          type: object
          additionalProperties: false
          properties:
            allow:
              type: array
              items: {oneOf: [type: string, $ref: "#/components/schemas/RequestRule"]}
            deny: {$ref: "#/components/schemas/Texts"}
            unlisted: {enum: [refuse, ask]}
            ask_timeout: {$ref: "#/components/schemas/Duration"}
        request_rules: {type: array, items: {$ref: "#/components/schemas/RequestRule"}}
        secrets: {$ref: "#/components/schemas/Texts"}
        exec: {$ref: "#/components/schemas/ExecMode"}
        budget: {$ref: "#/components/schemas/BudgetRequest"}
        packages: {$ref: "#/components/schemas/Packages"}
        setup: {$ref: "#/components/schemas/Texts"}
        build: {$ref: "#/components/schemas/BuildSettings"}
        rootfs: {enum: [read-only, ephemeral]}
        scratch: {$ref: "#/components/schemas/Size"}
        mounts: {type: array, items: {$ref: "#/components/schemas/MountRequest"}}
        volumes: {type: array, items: {$ref: "#/components/schemas/VolumeMountRequest"}}
        env: {$ref: "#/components/schemas/Strings"}
        limits: {$ref: "#/components/schemas/LimitsRequest"}
        ttl: {$ref: "#/components/schemas/Duration"}
        idle_timeout: {$ref: "#/components/schemas/Duration"}
        locked: {type: boolean}
        host_view: {$ref: "#/components/schemas/HostView"}
    HostView:
      description: The host's files in place of an image. Only for the manager's own user, on the unix socket.
      type: object
      additionalProperties: false
      properties:
        hide: {$ref: "#/components/schemas/Texts"}
        show: {$ref: "#/components/schemas/Texts"}
        write: {$ref: "#/components/schemas/Texts"}
        protect: {$ref: "#/components/schemas/Texts"}
        cwd: {type: string}
        home: {type: string}
        uid: {type: integer}
        gid: {type: integer}
        umask: {type: integer}
        git_config: {type: boolean}
        unix_sockets: {type: boolean}
        search_depth: {type: integer}
    LimitsRequest:
      type: object
      additionalProperties: false
      properties:
        memory: {$ref: "#/components/schemas/Size"}
        cpus: {type: number}
        pids: {type: integer}
    RequestRule:
      description: See request-rules.md
      type: object
      additionalProperties: false
      required: [host]
      properties:
        host: {type: string}
        methods: {type: [array, "null"], items: {type: string}}
        paths: {type: [array, "null"], items: {type: string}}
    ExecMode: {enum: [true, false, once]}
    BudgetRequest:
      description: See budgets.md
      type: object
      additionalProperties: false
      properties:
        calls: {type: integer}
        call_time: {$ref: "#/components/schemas/Duration"}
        cpu: {$ref: "#/components/schemas/Duration"}
        egress: {$ref: "#/components/schemas/Size"}
        cost: {type: number}
    Packages:
      type: object
      additionalProperties: false
      properties:
        apt: {$ref: "#/components/schemas/Texts"}
        pip: {$ref: "#/components/schemas/Texts"}
        npm: {$ref: "#/components/schemas/Texts"}
        cargo: {$ref: "#/components/schemas/Texts"}
        gem: {$ref: "#/components/schemas/Texts"}
        go: {$ref: "#/components/schemas/Texts"}
    BuildSettings:
      description: See building.md
      type: object
      additionalProperties: false
      properties:
        allow: {$ref: "#/components/schemas/Texts"}
        env: {$ref: "#/components/schemas/Strings"}
        prepare: {$ref: "#/components/schemas/Texts"}
        limits: {$ref: "#/components/schemas/LimitsRequest"}
        scratch: {$ref: "#/components/schemas/Size"}
        timeout: {$ref: "#/components/schemas/Duration"}
    MountRequest:
      type: object
      additionalProperties: false
      required: [source, target]
      properties:
        source: {type: string}
        target: {type: string}
        mode: {enum: [ro, rw, cow]}
    VolumeMountRequest:
      type: object
      additionalProperties: false
      required: [name, target]
      properties:
        name: {type: string}
        target: {type: string}
        size: {$ref: "#/components/schemas/Size"}
        mode: {enum: [rw, ro]}
    SessionRequest:
      allOf: [$ref: "#/components/schemas/SettingsRequest"]
      unevaluatedProperties: false
      properties:
        name: {type: string}
        environment:
          description: The other keys go on top of it
          oneOf: [type: string, $ref: "#/components/schemas/EnvironmentRequest"]
    EnvironmentRequest:
      allOf: [$ref: "#/components/schemas/SettingsRequest"]
      unevaluatedProperties: false
      properties:
        name: {type: string}
        description: {type: string}
        config: {type: object, description: The hosted agents' form}
        metadata: {$ref: "#/components/schemas/Strings", description: That form's labels}
    Settings:
      description: Those in force, in bytes and seconds
      type: object
      required: [labels, network, rootfs, scratch, mounts, volumes, env, limits, ttl, idle_timeout,
        locked, request_rules, secrets, exec, budget]
      properties:
        labels: {$ref: "#/components/schemas/Strings"}
        network: {$ref: "#/components/schemas/Network"}
        request_rules: {type: array, items: {$ref: "#/components/schemas/RequestRule"}}
        secrets: {$ref: "#/components/schemas/Texts"}
        exec: {$ref: "#/components/schemas/ExecMode"}
        budget: {$ref: "#/components/schemas/Budget"}
        packages: {$ref: "#/components/schemas/Packages"}
        setup: {$ref: "#/components/schemas/Texts"}
        build: {$ref: "#/components/schemas/BuildSettings", description: Without `env`}
        rootfs: {enum: [read-only, ephemeral]}
        scratch: {type: integer}
        mounts: {type: array, items: {$ref: "#/components/schemas/Mount"}}
        volumes: {type: array, items: {$ref: "#/components/schemas/VolumeMount"}}
        env: {type: array, items: {type: string}, description: Only the names}
        limits:
          type: object
          additionalProperties: false
          required: [memory, cpus, pids]
          properties:
            memory: {type: [integer, "null"]}
            cpus: {type: [number, "null"]}
            pids: {type: [integer, "null"]}
        ttl: {type: [number, "null"]}
        idle_timeout: {type: [number, "null"]}
        locked: {type: boolean}
        host_view: {$ref: "#/components/schemas/HostView"}
    Network:
      type: object
      additionalProperties: false
      required: [allow, deny, unlisted]
      properties:
        allow: {$ref: "#/components/schemas/Texts"}
        deny: {$ref: "#/components/schemas/Texts"}
        ceiling: {$ref: "#/components/schemas/Texts"}
        lock: {$ref: "#/components/schemas/Texts"}
        revoked: {$ref: "#/components/schemas/Texts"}
        inspected: {$ref: "#/components/schemas/Texts"}
        mocks: {type: object, additionalProperties: {type: integer}}
        unlisted: {enum: [refuse, ask]}
        ask_timeout: {type: number}
    Budget:
      type: object
      additionalProperties: false
      required: [calls, call_time, cpu, egress, cost]
      properties:
        calls: {type: [number, "null"]}
        call_time: {type: [number, "null"]}
        cpu: {type: [number, "null"]}
        egress: {type: [number, "null"]}
        cost: {type: [number, "null"]}
    Mount:
      type: object
      additionalProperties: false
      required: [source, target, mode]
      properties:
        source: {type: string}
        target: {type: string}
        mode: {enum: [ro, rw, cow]}
    VolumeMount:
      type: object
      additionalProperties: false
      required: [name, target, size, mode]
      properties:
        name: {type: string}
        target: {type: string}
        size: {type: [integer, "null"]}
        mode: {enum: [rw, ro]}
    Session:
      allOf: [$ref: "#/components/schemas/Settings"]
      unevaluatedProperties: false
      required: [id, name, tenant, state, created_at, expires_at, ended_at, end_reason, environment,
        environment_version, image, image_digest, warnings, pid, address, first_uid, events_pruned,
        usage]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: [string, "null"]}
        tenant: {type: string}
        state: {enum: [running, paused, ended]}
        created_at: {$ref: "#/components/schemas/Time"}
        expires_at: {oneOf: [$ref: "#/components/schemas/Time", type: "null"]}
        ended_at: {oneOf: [$ref: "#/components/schemas/Time", type: "null"]}
        end_reason: {oneOf: [$ref: "#/components/schemas/EndReason", type: "null"]}
        environment: {type: [string, "null"]}
        environment_version: {type: [integer, "null"]}
        image: {type: string}
        image_digest: {oneOf: [$ref: "#/components/schemas/Digest", const: ""]}
        warnings: {$ref: "#/components/schemas/Texts"}
        pid: {type: [integer, "null"]}
        address: {type: [string, "null"]}
        first_uid: {type: [integer, "null"]}
        events_pruned: {type: integer}
        usage: {oneOf: [$ref: "#/components/schemas/Usage", type: "null"]}
        already_ended: {type: boolean, description: Only from DELETE}
    EndReason:
      enum: [destroyed, shutdown, ttl, idle_timeout, command_finished, client_gone, out_of_memory,
        init_died, failed, manager_died, host_restarted]
    Usage:
      description: Null where this host cannot tell
      type: object
      additionalProperties: false
      required: [cpu_ms, memory_bytes, processes, scratch_bytes, network, calls, egress, cost]
      properties:
        calls: {type: integer}
        egress: {type: integer}
        cost: {type: number}
        cpu_ms: {type: [integer, "null"]}
        memory_bytes: {type: [integer, "null"]}
        processes: {type: [integer, "null"]}
        scratch_bytes: {type: [integer, "null"]}
        network:
          type: object
          additionalProperties: false
          required: [bytes_sent, bytes_received]
          properties:
            bytes_sent: {type: [integer, "null"]}
            bytes_received: {type: [integer, "null"]}
    SessionList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Session"}}
        next_page: {type: [string, "null"]}
        unavailable: {type: array, items: {type: string}, description: Nodes that are left out}

    Charge:
      type: object
      additionalProperties: false
      required: [cost]
      properties:
        cost: {type: number}
    HostChangeRequest:
      type: object
      additionalProperties: false
      required: [hosts]
      properties:
        hosts: {$ref: "#/components/schemas/Texts"}
    HostChange:
      type: object
      additionalProperties: false
      required: [network, unchanged]
      properties:
        network: {$ref: "#/components/schemas/Network"}
        unchanged: {$ref: "#/components/schemas/Texts"}
    ApproveRequest:
      type: object
      additionalProperties: false
      properties:
        scope: {enum: [once, session], default: once}
    Decision: {enum: [once, session, denied, timed_out, withdrawn]}
    Approval:
      type: object
      additionalProperties: false
      required: [id, session, session_name, tenant, host, port, requested_at, expires_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        session: {$ref: "#/components/schemas/Id"}
        session_name: {type: [string, "null"]}
        tenant: {type: string}
        host: {type: string}
        port: {type: integer}
        requested_at: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/Time"}
        decision: {$ref: "#/components/schemas/Decision"}
    ApprovalList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Approval"}}
        next_page: {type: [string, "null"]}
        unavailable: {type: array, items: {type: string}, description: Nodes that are left out}
        seq: {type: integer, description: The session's last event}

    ExecRequest:
      type: object
      additionalProperties: false
      properties:
        argv: {$ref: "#/components/schemas/Texts"}
        argv_base64: {type: array, items: {type: string}, description: In place of argv}
        env: {$ref: "#/components/schemas/Strings"}
        cwd: {type: string}
        user: {type: string}
        stdin: {type: string}
        open_stdin: {type: boolean}
        timeout: {$ref: "#/components/schemas/Duration"}
        background: {type: boolean}
        encoding: {$ref: "#/components/schemas/Encoding"}
        terminal: {oneOf: [type: boolean, $ref: "#/components/schemas/Terminal"]}
    Terminal:
      type: object
      additionalProperties: false
      properties:
        rows: {type: integer}
        columns: {type: integer}
    ExecStarted:
      type: object
      additionalProperties: false
      required: [id, session]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        session: {$ref: "#/components/schemas/Id"}
        warnings:
          description: Of the session that /v1/run made
          type: array
          items: {type: string}
    ExecResult:
      type: object
      required: [id, session, exit_code, signal, timed_out, oom_killed, duration_ms, refused,
        failed, notices]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        session: {$ref: "#/components/schemas/Id"}
        exit_code: {type: integer}
        signal: {type: [integer, "null"]}
        timed_out: {type: boolean}
        oom_killed: {type: boolean}
        duration_ms: {type: integer}
        refused: {type: array, items: {$ref: "#/components/schemas/Unreached"}}
        failed: {type: array, items: {$ref: "#/components/schemas/Unreached"}}
        notices: {type: array, items: {$ref: "#/components/schemas/Notice"}}
    Unreached:
      type: object
      additionalProperties: false
      required: [host, port, reason]
      properties:
        host: {type: string}
        port: {type: integer}
        reason: {type: string}
    Notice:
      type: object
      additionalProperties: false
      required: [cause, message]
      properties:
        cause: {enum: [start, timeout, memory, pids, scratch, budget, monitor, session_ended]}
        message: {type: string}
    ExecOutput:
      allOf: [$ref: "#/components/schemas/ExecResult"]
      unevaluatedProperties: false
      required: [stdout, stderr, truncated]
      properties:
        stdout: {type: string}
        stderr: {type: string}
        truncated: {type: boolean}
    ExecLine:
      oneOf:
        - $ref: "#/components/schemas/StartedLine"
        - $ref: "#/components/schemas/OutputLine"
        - $ref: "#/components/schemas/ExitLine"
        - $ref: "#/components/schemas/ErrorLine"
    StartedLine:
      type: object
      additionalProperties: false
      required: [type, id, session]
      properties:
        type: {const: started}
        id: {$ref: "#/components/schemas/Id"}
        session: {$ref: "#/components/schemas/Id"}
        warnings: {$ref: "#/components/schemas/Texts"}
    OutputLine:
      type: object
      additionalProperties: false
      required: [type, data]
      properties:
        type: {enum: [stdout, stderr]}
        data: {type: string}
    ExitLine:
      allOf: [$ref: "#/components/schemas/ExecResult"]
      unevaluatedProperties: false
      required: [type]
      properties:
        type: {const: exit}
    ErrorLine:
      type: object
      additionalProperties: false
      required: [type, error]
      properties:
        type: {const: error}
        error: {$ref: "#/components/schemas/Error/properties/error"}
    Exec:
      type: object
      additionalProperties: false
      required: [id, session, argv, state, started_at, terminal, open_stdin, result]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        session: {$ref: "#/components/schemas/Id"}
        argv: {$ref: "#/components/schemas/Texts"}
        state: {enum: [running, exited]}
        started_at: {$ref: "#/components/schemas/Time"}
        terminal: {type: boolean}
        open_stdin: {type: boolean}
        result: {oneOf: [$ref: "#/components/schemas/ExecExit", type: "null"]}
    ExecExit:
      allOf: [$ref: "#/components/schemas/ExecResult"]
      unevaluatedProperties: false
    ExecList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Exec"}}
        next_page: {type: [string, "null"]}

    FileEntry:
      type: object
      additionalProperties: false
      required: [name, type, size, mode, uid, gid, mtime]
      properties:
        name: {type: string}
        name_base64: {type: string, description: If the name is not UTF-8}
        type: {enum: [file, directory, symlink, fifo, socket, device]}
        size: {type: integer}
        mode: {type: string, pattern: "^[0-7]{4}$"}
        uid: {type: integer}
        gid: {type: integer}
        mtime: {oneOf: [$ref: "#/components/schemas/Time", type: "null"]}
        target: {type: string, description: Of a link}
        target_base64: {type: string}
    FileEntryList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/FileEntry"}}
        next_page: {type: [string, "null"]}
    VolumeRequest:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        size: {$ref: "#/components/schemas/Size"}
    Volume:
      type: object
      additionalProperties: false
      required: [name, tenant, size, created_at, sessions]
      properties:
        name: {type: string}
        tenant: {type: string}
        size: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}
        sessions: {type: array, items: {$ref: "#/components/schemas/Id"}}
    VolumeList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Volume"}}
        next_page: {type: [string, "null"]}
    Image:
      type: object
      additionalProperties: false
      required: [digest, tenant, names, bytes, entries, created_at, warnings, sessions, platform,
        config, layers, has_scratch]
      properties:
        digest: {$ref: "#/components/schemas/Digest"}
        tenant: {type: string}
        names: {$ref: "#/components/schemas/Texts"}
        bytes: {type: integer}
        entries: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}
        warnings: {$ref: "#/components/schemas/Texts"}
        sessions: {type: integer, description: How many use it}
        platform: {type: string}
        config: {$ref: "#/components/schemas/ImageConfig"}
        layers: {type: array, items: {$ref: "#/components/schemas/Digest"}}
        has_scratch: {type: boolean, description: Whether it fills a session's scratch}
        others:
          description: From an import, the archive's further images
          type: array
          items: {$ref: "#/components/schemas/Image"}
    ImageConfig:
      type: object
      additionalProperties: false
      required: [env, user, working_dir, entrypoint, cmd]
      properties:
        env: {$ref: "#/components/schemas/Texts"}
        user: {type: string}
        working_dir: {type: string}
        entrypoint: {$ref: "#/components/schemas/Texts"}
        cmd: {$ref: "#/components/schemas/Texts"}
    ImageList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Image"}}
        next_page: {type: [string, "null"]}
    Pruned:
      type: object
      additionalProperties: false
      required: [removed, more]
      properties:
        removed: {type: array, items: {$ref: "#/components/schemas/Image"}}
        more: {type: boolean, description: Ask again for the rest}
    PullRequest:
      description: See registries.md
      type: object
      additionalProperties: false
      required: [reference]
      properties:
        reference: {type: string}
        platform: {type: string}
        name: {type: string}
        credentials: {$ref: "#/components/schemas/Credentials"}
    Credentials:
      type: object
      additionalProperties: false
      properties:
        username: {type: string}
        password: {type: string}
        identity_token: {type: string}
        registry_token: {type: string}
    PullLine:
      oneOf:
        - $ref: "#/components/schemas/ResolvedLine"
        - $ref: "#/components/schemas/ProgressLine"
        - $ref: "#/components/schemas/RetryLine"
        - $ref: "#/components/schemas/DoneLine"
        - $ref: "#/components/schemas/ErrorLine"
    ResolvedLine:
      type: object
      additionalProperties: false
      required: [type, reference, digest, layers, held, bytes]
      properties:
        type: {const: resolved}
        reference: {type: string}
        digest: {$ref: "#/components/schemas/Digest"}
        layers: {type: integer}
        held: {type: integer}
        bytes: {type: integer}
    ProgressLine:
      type: object
      additionalProperties: false
      required: [type, layer, bytes, total]
      properties:
        type: {const: progress}
        layer: {type: integer}
        bytes: {type: integer}
        total: {type: integer}
    RetryLine:
      type: object
      additionalProperties: false
      required: [type, reason, wait_ms]
      properties:
        type: {const: retry}
        reason: {type: string}
        wait_ms: {type: integer}
    DoneLine:
      type: object
      additionalProperties: false
      required: [type, image]
      properties:
        type: {const: done}
        image: {$ref: "#/components/schemas/Image"}
    BuildRequest:
      type: object
      additionalProperties: false
      required: [image]
      properties:
        image: {type: string}
        name: {type: string}
        packages: {$ref: "#/components/schemas/Packages"}
        setup: {$ref: "#/components/schemas/Texts"}
        build: {$ref: "#/components/schemas/BuildSettings"}
    BuildLine:
      oneOf:
        - $ref: "#/components/schemas/StepLine"
        - $ref: "#/components/schemas/OutputLine"
        - $ref: "#/components/schemas/DoneLine"
        - $ref: "#/components/schemas/ErrorLine"
    StepLine:
      type: object
      additionalProperties: false
      required: [type, number, count, command, session]
      properties:
        type: {const: step}
        number: {type: integer}
        count: {type: integer}
        command: {type: string}
        session: {$ref: "#/components/schemas/Id"}
    SnapshotRequest:
      type: object
      additionalProperties: false
      properties:
        name: {type: string}
    SecretRequest:
      type: object
      additionalProperties: false
      required: [value]
      properties:
        value: {type: string, writeOnly: true}
        hosts: {$ref: "#/components/schemas/Texts"}
    Secret:
      type: object
      additionalProperties: false
      required: [name, tenant, hosts, version, created_at, updated_at]
      properties:
        name: {type: string}
        tenant: {type: string}
        hosts: {$ref: "#/components/schemas/Texts"}
        version: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    SecretList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Secret"}}
        next_page: {type: [string, "null"]}
    Environment:
      allOf: [$ref: "#/components/schemas/Settings"]
      unevaluatedProperties: false
      required: [name, tenant, version, description, image, created_at, updated_at]
      properties:
        name: {type: string}
        tenant: {type: string}
        version: {type: integer}
        description: {type: [string, "null"]}
        image: {type: [string, "null"]}
        created_at: {oneOf: [$ref: "#/components/schemas/Time", type: "null"]}
        updated_at: {oneOf: [$ref: "#/components/schemas/Time", type: "null"]}
        changed: {type: boolean, description: Only from POST and PUT}
    EnvironmentSummary:
      type: object
      additionalProperties: false
      required: [name, tenant, version, description, image, created_at, updated_at, locked]
      properties:
        name: {type: string}
        tenant: {type: string}
        version: {type: integer}
        description: {type: [string, "null"]}
        image: {type: [string, "null"]}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        locked: {type: boolean}
    EnvironmentList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/EnvironmentSummary"}}
        next_page: {type: [string, "null"]}

    QuotaRequest: {type: [number, string, "null"], description: 'An amount or "unlimited"'}
    Quota: {oneOf: [type: number, const: unlimited]}
    TenantRequest:
      description: See tenants.md
      type: object
      additionalProperties: false
      properties:
        name: {type: string}
        quotas:
          type: object
          additionalProperties: false
          properties:
            sessions: {$ref: "#/components/schemas/QuotaRequest"}
            memory: {$ref: "#/components/schemas/QuotaRequest"}
            cpus: {$ref: "#/components/schemas/QuotaRequest"}
            pids: {$ref: "#/components/schemas/QuotaRequest"}
            image_bytes: {$ref: "#/components/schemas/QuotaRequest"}
            volume_bytes: {$ref: "#/components/schemas/QuotaRequest"}
            connections: {$ref: "#/components/schemas/QuotaRequest"}
            request_rate: {$ref: "#/components/schemas/QuotaRequest"}
        network:
          type: object
          additionalProperties: false
          properties:
            allow: {type: array, items: {type: string}, description: The ceiling}
            deny: {$ref: "#/components/schemas/Texts"}
        ttl: {$ref: "#/components/schemas/Duration"}
        idle_timeout: {$ref: "#/components/schemas/Duration"}
        max_ttl: {$ref: "#/components/schemas/Duration"}
    Tenant:
      type: object
      additionalProperties: false
      required: [name, created_at, quotas, network, ttl, idle_timeout, max_ttl, usage]
      properties:
        name: {type: string}
        created_at: {oneOf: [$ref: "#/components/schemas/Time", type: "null"]}
        quotas:
          type: object
          additionalProperties: false
          required: [sessions, memory, cpus, pids, image_bytes, volume_bytes, connections,
            request_rate]
          properties:
            sessions: {$ref: "#/components/schemas/Quota"}
            memory: {$ref: "#/components/schemas/Quota"}
            cpus: {$ref: "#/components/schemas/Quota"}
            pids: {$ref: "#/components/schemas/Quota"}
            image_bytes: {$ref: "#/components/schemas/Quota"}
            volume_bytes: {$ref: "#/components/schemas/Quota"}
            connections: {$ref: "#/components/schemas/Quota"}
            request_rate: {$ref: "#/components/schemas/Quota"}
        network:
          type: object
          additionalProperties: false
          required: [allow, deny]
          properties:
            allow: {$ref: "#/components/schemas/Texts"}
            deny: {$ref: "#/components/schemas/Texts"}
        ttl: {type: [number, "null"]}
        idle_timeout: {type: [number, "null"]}
        max_ttl: {type: [number, "null"]}
        usage:
          type: object
          additionalProperties: false
          required: [sessions, memory, cpus, pids, image_bytes]
          properties:
            sessions: {type: integer}
            memory: {type: integer}
            cpus: {type: number}
            pids: {type: integer}
            image_bytes: {type: integer}
    TenantList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Tenant"}}
        next_page: {type: [string, "null"]}
    TokenRequest:
      type: object
      additionalProperties: false
      properties:
        tenant: {type: string}
        name: {type: string}
        ttl: {$ref: "#/components/schemas/Duration"}
        session: {type: string}
        use_only: {type: boolean}
    TokenRecord:
      type: object
      required: [id, tenant, name, session, use_only, created_at, expires_at, revoked_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        tenant: {type: string}
        name: {type: [string, "null"]}
        session: {oneOf: [$ref: "#/components/schemas/Id", type: "null"]}
        use_only: {type: boolean}
        created_at: {$ref: "#/components/schemas/Time"}
        expires_at: {oneOf: [$ref: "#/components/schemas/Time", type: "null"]}
        revoked_at: {oneOf: [$ref: "#/components/schemas/Time", type: "null"]}
    Token:
      allOf: [$ref: "#/components/schemas/TokenRecord"]
      unevaluatedProperties: false
    NewToken:
      allOf: [$ref: "#/components/schemas/TokenRecord"]
      unevaluatedProperties: false
      required: [token]
      properties:
        token: {type: string}
    TokenList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Token"}}
        next_page: {type: [string, "null"]}

    Event:
      type: object
      required: [seq, time]
      properties:
        seq: {type: integer}
        time: {$ref: "#/components/schemas/Time"}
        by: {type: string, description: "`local`, `console` or `token:ID`"}
    SessionEvent:
      oneOf:
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, image, image_digest, allow]
          properties:
            type: {enum: [session.created]}
            image: {type: string}
            image_digest: {oneOf: [$ref: "#/components/schemas/Digest", const: ""]}
            allow: {$ref: "#/components/schemas/Texts"}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, reason]
          properties:
            type: {enum: [session.ended]}
            reason: {$ref: "#/components/schemas/EndReason"}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, expires_at, idle_timeout]
          properties:
            type: {enum: [session.extended]}
            expires_at: {oneOf: [$ref: "#/components/schemas/Time", type: "null"]}
            idle_timeout: {type: [number, "null"]}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type]
          properties:
            type: {enum: [session.paused, session.resumed, session.adopted]}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, exec, argv, user, cwd, background]
          properties:
            type: {enum: [exec.started]}
            exec: {$ref: "#/components/schemas/Id"}
            argv: {$ref: "#/components/schemas/Texts"}
            user: {type: [string, "null"]}
            cwd: {type: [string, "null"]}
            cwd_truncated: {const: true}
            background: {type: boolean}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, exec, signal]
          properties:
            type: {enum: [exec.signalled]}
            exec: {$ref: "#/components/schemas/Id"}
            signal: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, exec, exit_code, timed_out, oom_killed, duration_ms]
          properties:
            type: {enum: [exec.exited]}
            exec: {$ref: "#/components/schemas/Id"}
            exit_code: {type: integer}
            timed_out: {type: boolean}
            oom_killed: {type: boolean}
            duration_ms: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, host, port, protocol, address]
          properties:
            type: {enum: [net.allowed]}
            host: {type: string}
            port: {type: integer}
            protocol: {type: string}
            address: {type: string}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, host, port, protocol, address, bytes_sent, bytes_received]
          properties:
            type: {enum: [net.closed]}
            host: {type: string}
            port: {type: integer}
            protocol: {type: string}
            address: {type: string}
            bytes_sent: {type: integer}
            bytes_received: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, host, port, protocol, reason]
          properties:
            type: {enum: [net.refused, net.failed]}
            host: {type: string}
            port: {type: integer}
            protocol: {type: string}
            address: {type: string}
            reason: {type: string}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, count]
          properties:
            type: {enum: [net.omitted]}
            count: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, operation, path, user]
          properties:
            type:
              enum: [file.read, file.write, file.read_tree, file.write_tree, file.stat, file.list,
                file.mkdir, file.remove]
            operation: {$ref: "#/components/schemas/Id"}
            path: {type: string}
            path_base64: {type: string, description: If the path is not UTF-8}
            path_truncated: {const: true}
            user: {type: [string, "null"]}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, operation, path, user, to]
          properties:
            type: {enum: [file.move]}
            operation: {$ref: "#/components/schemas/Id"}
            path: {type: string}
            path_base64: {type: string, description: If the path is not UTF-8}
            path_truncated: {const: true}
            user: {type: [string, "null"]}
            to: {type: string}
            to_base64: {type: string}
            to_truncated: {const: true}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, operation]
          properties:
            type: {enum: [file.failed]}
            operation: {$ref: "#/components/schemas/Id"}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, operation, reason]
          properties:
            type: {enum: [file.cut]}
            operation: {$ref: "#/components/schemas/Id"}
            reason: {type: string}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, host, to]
          properties:
            type: {enum: [net.mocked]}
            host: {type: string}
            to: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, connection, port, address]
          properties:
            type: {enum: [port.opened]}
            connection: {$ref: "#/components/schemas/Id"}
            port: {type: integer}
            address: {type: string}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, connection, port, bytes_sent, bytes_received]
          properties:
            type: {enum: [port.closed]}
            connection: {$ref: "#/components/schemas/Id"}
            port: {type: integer}
            bytes_sent: {type: integer}
            bytes_received: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, port, reason]
          properties:
            type: {enum: [port.failed]}
            port: {type: integer}
            reason: {type: string}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, hosts]
          properties:
            type: {enum: [net.granted, net.revoked]}
            hosts: {$ref: "#/components/schemas/Texts"}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, approval, host, port, expires_at]
          properties:
            type: {enum: [approval.requested]}
            approval: {$ref: "#/components/schemas/Id"}
            host: {type: string}
            port: {type: integer}
            expires_at: {$ref: "#/components/schemas/Time"}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, approval, host, port, decision]
          properties:
            type: {enum: [approval.decided]}
            approval: {$ref: "#/components/schemas/Id"}
            host: {type: string}
            port: {type: integer}
            decision: {$ref: "#/components/schemas/Decision"}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, name, host, port]
          properties:
            type: {enum: [secret.used]}
            name: {type: string}
            host: {type: string}
            port: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, budget, limit]
          properties:
            type: {enum: [budget.spent]}
            budget: {enum: [calls, call_time, cpu, egress, cost]}
            limit: {type: number}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, cost, total]
          properties:
            type: {enum: [budget.charged]}
            cost: {type: number}
            total: {type: number}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, reason]
          properties:
            type: {enum: [exec.refused]}
            reason: {type: string}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, call, tool]
          properties:
            type: {enum: [tool.called]}
            call: {type: string}
            tool: {type: string}
          patternProperties:
            "^(path|url|method|command|text)$": {type: string}
            "^(path|url|method|command)_truncated$": {type: boolean}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, call, tool, outcome, reason, duration_ms]
          properties:
            type: {enum: [tool.finished]}
            call: {type: string}
            tool: {type: string}
            outcome: {enum: [done, blocked, failed, cancelled]}
            reason: {type: [string, "null"]}
            duration_ms: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, digest, name, frozen]
          properties:
            type: {enum: [session.snapshot]}
            digest: {$ref: "#/components/schemas/Digest"}
            name: {type: [string, "null"]}
            frozen: {type: boolean}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, count, types]
          properties:
            type: {enum: [events.omitted]}
            count: {type: integer}
            types: {type: object, additionalProperties: {type: integer}}
    SessionEventList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/SessionEvent"}}
        next_page: {type: [string, "null"]}
    TenantEvent:
      oneOf:
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, settings]
          properties:
            type: {enum: [tenant.added, tenant.changed]}
            settings: {$ref: "#/components/schemas/TenantRequest"}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type]
          properties:
            type: {enum: [tenant.removed]}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, token]
          properties:
            type: {enum: [token.created, token.revoked]}
            token: {$ref: "#/components/schemas/Token"}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, digest, name]
          properties:
            type: {enum: [image.imported]}
            digest: {$ref: "#/components/schemas/Digest"}
            name: {type: [string, "null"]}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, digest, reference]
          properties:
            type: {enum: [image.removed, image.pulled]}
            digest: {$ref: "#/components/schemas/Digest"}
            reference: {type: string}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, environment, version]
          properties:
            type: {enum: [environment.created, environment.changed, environment.removed]}
            environment: {type: string}
            version: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, name, size]
          properties:
            type: {enum: [volume.created]}
            name: {type: string}
            size: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, name]
          properties:
            type: {enum: [volume.removed]}
            name: {type: string}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, digest]
          properties:
            type: {enum: [image.exported]}
            digest: {$ref: "#/components/schemas/Digest"}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, reference, code]
          properties:
            type: {enum: [image.pull_failed]}
            reference: {type: string}
            code: {type: string}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, name, hosts, version]
          properties:
            type: {enum: [secret.created, secret.changed, secret.removed]}
            name: {type: string}
            hosts: {$ref: "#/components/schemas/Texts"}
            version: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, method, route, session, code, reason]
          properties:
            type: {enum: [request.refused]}
            method: {type: [string, "null"]}
            route: {type: [string, "null"]}
            session: {type: [string, "null"]}
            code: {type: string}
            reason: {type: string}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, count]
          properties:
            type: {enum: [request.omitted]}
            count: {type: integer}
        - allOf: [$ref: "#/components/schemas/Event"]
          unevaluatedProperties: false
          required: [type, count, types]
          properties:
            type: {enum: [events.omitted]}
            count: {type: integer}
            types: {type: object, additionalProperties: {type: integer}}
    TenantEventList:
      type: object
      additionalProperties: false
      required: [data, next_page]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/TenantEvent"}}
        next_page: {type: [string, "null"]}

    Health:
      type: object
      additionalProperties: false
      required: [status, version]
      properties:
        status: {const: ok}
        version: {type: string}
    Examination:
      type: object
      additionalProperties: false
      required: [checks]
      properties:
        checks: {type: array, items: {$ref: "#/components/schemas/Check"}}
    Check:
      type: object
      additionalProperties: false
      required: [name, status, detail, remedy]
      properties:
        name: {type: string}
        status: {enum: [ok, warning, failed]}
        detail: {type: string}
        remedy: {type: string}
    NodeAmounts:
      type: object
      description: Each is a number, or "unlimited"
      additionalProperties: false
      required: [sessions, memory, cpus, pids]
      properties:
        sessions: {type: [integer, string]}
        memory: {type: [integer, string]}
        cpus: {type: [number, string]}
        pids: {type: [integer, string]}
    Node:
      type: object
      additionalProperties: false
      required: [name, draining, sessions, free_percent, capacity, usage, declared]
      properties:
        name: {type: [string, "null"]}
        draining: {type: boolean}
        sessions: {type: integer}
        free_percent: {type: integer, minimum: 0, maximum: 100}
        capacity: {$ref: "#/components/schemas/NodeAmounts"}
        usage: {$ref: "#/components/schemas/NodeAmounts"}
        declared:
          type: [object, "null"]
          additionalProperties: false
          required: [applied_at, error, images]
          properties:
            applied_at: {type: [string, "null"]}
            error: {type: [string, "null"], description: Why the present files are not applied}
            images:
              type: array
              items:
                type: object
                additionalProperties: false
                required: [name, reference, ready, error]
                properties:
                  name: {type: string}
                  reference: {type: string}
                  ready: {type: boolean}
                  error: {type: [string, "null"]}
    Shutdown:
      type: object
      additionalProperties: false
      required: [destroyed]
      properties:
        destroyed: {type: integer}
