package sqlstore

var TermPrefix = termPrefix

var PostgresMigrations = postgresDialect.migrations
