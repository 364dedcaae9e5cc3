package sqlstore

var TermPrefix = termPrefix
