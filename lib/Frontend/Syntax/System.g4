// What protocols, grammars and models share.

parser grammar System;

systemMember : varDecl | invariantDecl | fairDecl | exampleDecl;
varDecl : 'var' NAME (',' NAME)* ':' type ('=' expr ('where' expr)?)? ';';
invariantDecl : 'invariant' NAME ':' expr ';';
fairDecl : 'fair' ('weak' | 'strong') '?'? expr forAll? ';';
exampleDecl
  : ('valid' | 'invalid') 'prefix'? NAME forAll? ':' (expr (',' expr)*)? ';';

step : NAME arguments? ('[' expr ']')? block?;

block : '{' statement* '}';
statement
  : assignStmt | letStmt | ifStmt | loopStmt | requireStmt | returnStmt
  | stepStmt
  ;
// Without the '=' it calls a proc.
assignStmt : place ('=' expr)? ';';
place : reference suffix*;
letStmt : 'let' NAME (':' type)? '=' expr ';';
ifStmt : 'if' expr block ('else' (ifStmt | block))?;
loopStmt : ('forall' | 'choose') NAME 'in' expr ('where' expr)? block;
requireStmt : 'require' expr ';';
returnStmt : 'return' expr ';';
stepStmt : 'step' ('until' 'fixpoint')? block;
