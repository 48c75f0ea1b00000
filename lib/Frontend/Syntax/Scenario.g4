// Scenario rules, patterns and ghosts: .fvs files.

parser grammar Scenario;

ruleDecl
  : ('infinite' | 'assume')? 'rule' NAME forAll? (ruleBody | '=' expr ';');
patternDecl : 'pattern' NAME parameters? (ruleBody | '=' expr ';');
ruleBody : '{' scenario* '}';
scenario : ('when' | 'then' | 'or' | 'never') chain (',' chain)* ';';
chain : point (link point)*;
point : label (':' label)?;
link : '->' | '<=' | '==' | '!=' | LINK ('no' expr | 'next') ']' ('->' | '-');

ghostDecl : 'ghost' signal (',' signal)* (ghostBody | ';');
ghostBody : '{' ghostClause* '}';
ghostClause : 'on' label '=>' expr ';';
