openapi: 3.1.0
info:
  title: Orrery
  version: "1"
  summary: Ask a fleet of machines SQL questions, and coordinate them, through any one agent.
  description: >-
    Each operation names the least scope that its token needs: metrics, read or admin, of which each includes those before it.
    A field or parameter that is not listed is refused.
servers:
  - url: http://127.0.0.1:7461
paths:
  /healthz:
    get:
      operationId: health
      summary: Succeeds once the agent serves, unless it has stopped because its own work failed
      security: []
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /readyz:
    get:
      operationId: readiness
      summary: Succeeds once the agent has joined, unless it has since lost most of its fleet or its peers cannot reach it
      security: []
      parameters:
        - {name: allow_partial, in: query, schema: {type: boolean}, description: "Succeed even while the agent is cut off or cannot be reached."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /metrics:
    get:
      operationId: metrics
      summary: "This agent's health"
      security: [{token: [metrics]}]
      responses:
        "200":
          description: Prometheus text.
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /metrics/queries:
    get:
      operationId: queryMetrics
      summary: The standing answers as gauges
      security: [{token: [metrics]}]
      parameters:
        - {name: name, in: query, schema: {type: string}, description: "Only these queries, with commas between them."}
        - {$ref: "#/components/parameters/Zone"}
      responses:
        "200":
          description: Prometheus text.
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/openapi.yaml:
    get:
      operationId: description
      summary: This description
      security: [{token: [metrics]}]
      responses:
        "200":
          description: OpenAPI 3.1.
          content: {application/yaml: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/attributes:
    get:
      operationId: attributes
      summary: "This host's attributes"
      security: [{token: [read]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Attributes"}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: setAttributes
      summary: "Sets several attributes at once, durably. A null removes one"
      security: [{token: [admin]}]
      parameters:
        - {name: ttl_ms, in: query, schema: {type: integer}, description: Remove them after this long.}
        - {name: tolerance, in: query, schema: {type: number}, description: Standing answers keep a number until it has moved this far.}
        - {name: tolerance_percent, in: query, schema: {type: number}, description: "The same, as a share of the number."}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Attributes"}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/query:
    post:
      operationId: query
      summary: Asks every host now
      security: [{token: [read]}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Question"}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/explain:
    post:
      operationId: explain
      summary: "Runs a query, and describes its passes and states"
      security: [{token: [read]}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Question"}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/queries:
    get:
      operationId: standingQueries
      summary: "Lists the standing queries, by name and sql"
      security: [{token: [read]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Listing"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/queries/{name}:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: standingAnswer
      summary: Reads a standing answer
      security: [{token: [read]}]
      parameters:
        - {$ref: "#/components/parameters/Zone"}
        - {name: max_age_ms, in: query, schema: {type: integer}, description: Ask every host rather than give anything older.}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
        default: {$ref: "#/components/responses/Refusal"}
    put:
      operationId: install
      summary: Installs a standing query
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sql]
              properties:
                sql: {type: string, description: A SELECT over the table hosts.}
                params: {type: array, items: {}, description: "A value for each ? in the SQL."}
                replace: {type: boolean, description: Allow other SQL under a name in use.}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: uninstall
      summary: Removes a standing query
      security: [{token: [admin]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/queries/{name}/watch:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: watch
      summary: Follows a standing answer
      security: [{token: [read]}]
      parameters:
        - {$ref: "#/components/parameters/Zone"}
        - {name: allow_partial, in: query, schema: {type: boolean}, description: "Give every answer, even while the agent is cut off."}
      responses:
        "200":
          description: "The answer now and at each change. The event `error` has an Error. While the agent is cut off, the last answer stands."
          content: {text/event-stream: {schema: {type: string}, x-data: {$ref: "#/components/schemas/Answer"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/members:
    get:
      operationId: members
      summary: "Lists hosts, by name, address, status and hosts"
      security: [{token: [read]}]
      parameters:
        - {$ref: "#/components/parameters/Zone"}
        - {name: status, in: query, schema: {type: string, enum: [alive, failed, left]}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/forget:
    post:
      operationId: forget
      summary: "Drops a host that failed or left, or all those of a zone"
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/reload:
    post:
      operationId: reload
      summary: Reads the settings again
      security: [{token: [admin]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reloaded"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/doctor:
    post:
      operationId: doctor
      summary: "Shakes hands with the seeds and members, and reports what is wrong"
      security: [{token: [admin]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Diagnosis"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/leave:
    post:
      operationId: leave
      summary: Leaves the cluster and stops the agent
      security: [{token: [admin]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/leader:
    get:
      operationId: meshLeader
      summary: "Names a mesh's leader"
      security: [{token: [read]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/MeshLeader"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/neighbors:
    get:
      operationId: neighbors
      summary: "Lists this host's links in a mesh"
      security: [{token: [read]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Listing"}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: addNeighbor
      summary: Names a neighbour
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [address]
              properties:
                address: {type: string}
                cost: {type: number, description: "The link's length."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: removeNeighbor
      summary: Stops naming a neighbour
      security: [{token: [admin]}]
      parameters:
        - {name: address, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Warnings"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/elections/{name}:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: electionLeader
      summary: "Names an election's leader"
      security: [{token: [read]}]
      parameters:
        - {$ref: "#/components/parameters/Zone"}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Leadership"}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: stand
      summary: Stands in an election until the connection closes
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                priority: {type: integer, description: The highest wins. The default is 0.}
                zone: {type: string, description: "Only this zone, such as /eu/ams. The default is /."}
                id: {type: string, description: A label by which to resign.}
      responses:
        "200":
          description: The leader now and at each change.
          content: {text/event-stream: {schema: {type: string}, x-data: {$ref: "#/components/schemas/Leadership"}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: resign
      summary: Ends a candidacy of this host
      security: [{token: [admin]}]
      parameters:
        - {name: id, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/elections/{name}/watch:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: watchElection
      summary: Follows an election
      security: [{token: [read]}]
      parameters:
        - {$ref: "#/components/parameters/Zone"}
      responses:
        "200":
          description: The leader now and at each change.
          content: {text/event-stream: {schema: {type: string}, x-data: {$ref: "#/components/schemas/Leadership"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/votes/{name}:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: tally
      summary: Counts the ballots
      security: [{token: [read]}]
      parameters:
        - {name: quorum, in: query, schema: {type: integer}, description: The weight that wins.}
        - {name: electorate, in: query, schema: {type: integer}, description: "The whole weight, of which a majority wins."}
        - {name: wait_ms, in: query, schema: {type: integer}, description: How long to wait for a winner.}
        - {name: generation, in: query, schema: {type: integer}, description: Which use of the name. The default is the current one.}
        - {name: verify, in: query, schema: {type: boolean}, description: Fetch every ballot and check it.}
        - {name: max_weight, in: query, schema: {type: integer}, description: Leave out heavier ballots.}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Tally"}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: vote
      summary: "Casts this host's ballot"
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [choice]
              properties:
                choice: {type: string}
                weight: {type: integer, description: The default is 1.}
                generation: {type: integer, description: Which use of the name. The default is the current one.}
                retain_ms: {type: integer, description: How long it is kept.}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Generation"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/barriers/{name}:
    parameters: [{$ref: "#/components/parameters/Name"}]
    post:
      operationId: arrive
      summary: Waits at a barrier
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [count]
              properties:
                count: {type: integer, description: How many arrivals open it.}
                timeout_ms: {type: integer, description: The default is to wait for ever.}
                party: {type: string, description: Tells apart several arrivals from one host.}
                generation: {type: integer, description: Which use of the name. The default is the current one.}
                retain_ms: {type: integer, description: How long it is kept.}
                late_ms: {type: integer, description: For how long after it opens an arrival still belongs to this generation.}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Passage"}}}
        "504":
          description: The time ran out.
          content: {application/json: {schema: {$ref: "#/components/schemas/Passage"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/topics/{name}:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: subscribe
      summary: Subscribes to a topic
      security: [{token: [admin]}]
      responses:
        "200":
          description: "The event `subscribed`, then each message. The event `lost` has the publisher and a count, `lost`."
          content: {text/event-stream: {schema: {type: string}, x-data: {$ref: "#/components/schemas/Message"}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: publish
      summary: "Publishes one of data, data_base64 and messages"
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                data: {type: string, description: Text.}
                data_base64: {type: string, contentEncoding: base64, description: "Bytes, in place of data."}
                messages: {type: array, items: {type: string}, description: "Several texts, in place of data."}
                where: {type: string, description: A condition that the receivers meet.}
                zone: {type: string, description: "Only this zone, such as /eu/ams. The default is /."}
                stream: {type: string, description: "Queue it under this label and reply at once. The label alone ends the stream, with one receipt for it all."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {anyOf: [{$ref: "#/components/schemas/Delivery"}, {$ref: "#/components/schemas/Done"}]}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/locate:
    post:
      operationId: locate
      summary: Finds the nearest hosts that match
      security: [{token: [read]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [where]
              properties:
                where: {type: string}
                limit: {type: integer, description: The default is 1.}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/place:
    post:
      operationId: place
      summary: Chooses the hosts where an expression is least
      security: [{token: [read]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [by]
              properties:
                by: {type: string}
                where: {type: string}
                count: {type: integer, description: The default is 1.}
                spread: {type: string, description: "With zone, the hosts are spread over zones."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/calls/{name}:
    parameters: [{$ref: "#/components/parameters/Name"}]
    post:
      operationId: call
      summary: Runs a handler on the hosts that match
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [where]
              properties:
                where: {type: string}
                data: {type: string, description: Text.}
                data_base64: {type: string, contentEncoding: base64, description: "Bytes, in place of data."}
                zone: {type: string, description: "Only this zone, such as /eu/ams. The default is /."}
                timeout_ms: {type: integer, description: The default is 10000.}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/checks:
    get:
      operationId: checks
      summary: "Lists the invariants, by name and sql"
      security: [{token: [read]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Listing"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/checks/{name}:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: breaches
      summary: Gives the rows that break an invariant
      security: [{token: [read]}]
      parameters:
        - {name: allow_partial, in: query, schema: {type: boolean}, description: "Leave out the row of NULLs that stands for hosts that could not be asked."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}
        default: {$ref: "#/components/responses/Refusal"}
    put:
      operationId: defineCheck
      summary: "Defines an invariant, and gives the rows that break it"
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sql]
              properties:
                sql: {type: string}
                replace: {type: boolean}
                allow_partial: {type: boolean}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: removeCheck
      summary: Removes an invariant
      security: [{token: [admin]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/locks:
    get:
      operationId: locks
      summary: "Lists the held locks, by name, holder, fence and waiting"
      security: [{token: [read]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Listing"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/locks/{name}:
    parameters: [{$ref: "#/components/parameters/Name"}]
    post:
      operationId: lock
      summary: Takes a lock
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                ttl_ms: {type: integer, description: How long the lease lasts. The default is 10000.}
                wait_ms: {type: integer, description: "How long to wait for the lock, up to 30000. The default is 0."}
                queue: {type: boolean, description: "If it is still another's, take a place in the queue rather than get 409."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/locks/{name}/renew:
    parameters: [{$ref: "#/components/parameters/Name"}]
    post:
      operationId: renew
      summary: "Renews a lease, or a place in the queue"
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [lease]
              properties:
                lease: {type: string}
                wait_ms: {type: integer, description: "How long to wait for the lock, up to 30000. The default is 0."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/locks/{name}/release:
    parameters: [{$ref: "#/components/parameters/Name"}]
    post:
      operationId: release
      summary: Gives up a lease
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [lease]
              properties:
                lease: {type: string}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/voters:
    get:
      operationId: voters
      summary: "Lists the voters, by name, status and problem"
      security: [{token: [read]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Diagnosis"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/voters/replace:
    post:
      operationId: replaceVoter
      summary: Replaces a voter
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                with: {type: string, description: "Its successor. The default is itself, after losing its disk."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/keys:
    get:
      operationId: keys
      summary: Asks every host which cluster keys it has
      security: [{token: [read]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/KeyReport"}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: installKey
      summary: Has every host accept a key
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [key]
              properties:
                key: {type: string, description: "From `orrery keygen`."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/KeyReport"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/keys/{name}:
    parameters: [{$ref: "#/components/parameters/Name"}]
    delete:
      operationId: removeKey
      summary: Has every host refuse the key with this id
      security: [{token: [admin]}]
      parameters:
        - {name: force, in: query, schema: {type: boolean}, description: Even if that may shut a host out.}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/KeyReport"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/keys/{name}/use:
    parameters: [{$ref: "#/components/parameters/Name"}]
    post:
      operationId: useKey
      summary: Has every host speak with the key with this id
      security: [{token: [admin]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/KeyReport"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/certificates/{name}/signed:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: signed
      summary: Lists what was signed under the certificate with this fingerprint
      security: [{token: [admin]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Entries"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/revocations:
    get:
      operationId: revocations
      summary: "Lists the revoked certificates, by name and certificate"
      security: [{token: [read]}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Listing"}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: revoke
      summary: Spreads a revocation
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [revocation]
              properties:
                revocation: {type: string, description: "As an authority signed it, in Base64."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
        default: {$ref: "#/components/responses/Refusal"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "The agent's api.token, or one from `orrery token`."}
  parameters:
    Name: {name: name, in: path, required: true, schema: {type: string}}
    Zone: {name: zone, in: query, schema: {type: string, default: /}, description: "Only this zone, such as /eu/ams."}
  responses:
    Refusal:
      description: >-
        400 bad input; 401 no valid token; 403 not allowed; 404 no such thing; 409 it clashes with what exists;
        413 too large; 503 it may work later.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Done: {type: object, maxProperties: 0}
    Attributes: {type: object, additionalProperties: true, description: Values by name. Names ignore case.}
    Listing:
      type: object
      required: [columns, rows]
      properties:
        columns: {type: array, items: {type: string}}
        rows: {type: array, items: {type: array, items: {}}}
    Question:
      type: object
      required: [sql]
      properties:
        sql: {type: string, description: A SELECT over the table hosts.}
        params: {type: array, items: {}, description: "A value for each ? in the SQL."}
        zone: {type: string, description: "Only this zone, such as /eu/ams. The default is /."}
        consistency: {type: string, enum: [fresh, snapshot], description: The default is fresh.}
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string, description: "What is wrong, and what to do."}
    Status:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [serving, joined]}
        cut_off: {type: string, description: "Only from /readyz, while most of the fleet is out of reach. It says why."}
        unreachable: {type: string, description: "Only from /readyz, while peers cannot reach the agent at the address that it advertises."}
    Answer:
      allOf: [{$ref: "#/components/schemas/Listing"}]
      type: object
      required: [zone, hosts, missing, failed, age_ms, warnings]
      properties:
        zone: {type: string}
        hosts: {type: integer, description: "How many hosts it covers, before WHERE."}
        missing: {type: array, items: {type: string}, description: "Hosts or whole zones, believed alive, that it does not cover."}
        failed: {type: integer, description: How many hosts vanished without leaving.}
        age_ms: {type: integer, description: How long ago there was evidence that it was current.}
        warnings: {type: array, items: {type: string}}
    Verdict:
      allOf: [{$ref: "#/components/schemas/Answer"}]
      type: object
      required: [verdict]
      properties:
        verdict: {type: string, enum: [holds, broken, unknown], description: "If unknown, the answer has one row of NULLs."}
    Reloaded:
      type: object
      required: [changed, warnings]
      properties:
        changed: {type: array, items: {type: string}, description: The options whose new values are in use.}
        warnings: {type: array, items: {type: string}}
    Diagnosis:
      allOf: [{$ref: "#/components/schemas/Listing"}]
      type: object
      required: [healthy]
      properties:
        healthy: {type: boolean, description: Whether no row is a problem.}
    MeshLeader:
      type: object
      required: [leader]
      properties:
        leader: {type: string}
    Warnings:
      type: object
      required: [warnings]
      properties:
        warnings: {type: array, items: {type: string}}
    Leadership:
      type: object
      required: [name, zone, leader, priority, leading]
      properties:
        name: {type: string}
        zone: {type: string}
        leader: {type: [string, "null"]}
        priority: {type: [integer, "null"]}
        leading: {type: boolean, description: Whether this candidate leads.}
    Generation:
      type: object
      required: [generation]
      properties:
        generation: {type: integer}
    Tally:
      allOf: [{$ref: "#/components/schemas/Answer"}]
      type: object
      required: [name, generation, quorum, winner, verified, expires_in_ms]
      properties:
        name: {type: string}
        generation: {type: integer}
        quorum: {type: [integer, "null"]}
        winner: {type: [string, "null"]}
        verified: {type: boolean}
        expires_in_ms: {type: integer}
    Passage:
      type: object
      required: [name, generation, arrived, count]
      properties:
        name: {type: string}
        generation: {type: integer}
        arrived: {type: integer}
        count: {type: integer}
        error: {type: string, description: Only if the time ran out.}
    Message:
      type: object
      required: [publisher]
      properties:
        publisher: {type: string}
        data: {type: string}
        data_base64: {type: string, contentEncoding: base64, description: In place of data that is not UTF-8.}
    Delivery:
      type: object
      required: [delivered, receivers, missing, failed]
      properties:
        delivered: {type: integer}
        receivers: {type: array, items: {type: string}}
        missing: {type: array, items: {type: string}, description: "Hosts or whole zones, believed alive, that it does not cover."}
        failed: {type: integer, description: How many hosts vanished without leaving.}
        messages: {type: integer, description: How many messages the receipt of a stream covers.}
    Ticket:
      type: object
      required: [name, held, lease, valid_ms]
      properties:
        name: {type: string}
        held: {type: boolean, description: False for a place in the queue.}
        lease: {type: string}
        fence: {type: integer, description: "If held, a number above that of every earlier holder."}
        holder: {type: string, description: If not held.}
        valid_ms: {type: integer, description: Count it from before the request was sent.}
    KeyReport:
      allOf: [{$ref: "#/components/schemas/Listing"}]
      type: object
      required: [hosts, lagging, missing, failed, left]
      properties:
        hosts: {type: integer, description: How many hosts replied.}
        lagging: {type: array, items: {type: string}, description: "Hosts whose keys are not this one's."}
        missing: {type: array, items: {type: string}, description: "Hosts or whole zones, believed alive, that it does not cover."}
        failed: {type: integer, description: How many hosts vanished without leaving.}
        left: {type: array, items: {type: string}, description: "Hosts or zones that stopped cleanly, whose keys are not known."}
    Entries:
      type: object
      required: [entries]
      properties:
        entries: {type: array, items: {type: string}}
