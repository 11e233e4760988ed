<?xml version="1.0" encoding="UTF-8"?>
<akomaNtoso xmlns="http://docs.oasis-open.org/legaldocml/ns/akn/3.0"><act name="monovigente">
<meta><identification><FRBRWork>
<FRBRalias name="urn:nir" value="urn:nir:stato:legge:2008-05-10;9002"/><FRBRalias name="eli" value="eli/id/2008/05/10/DEMO9002/ORIGINAL"/>
</FRBRWork><FRBRExpression><FRBRdate date="2008-06-01"/></FRBRExpression></identification>
<publication date="2008-05-10"/><lifecycle></lifecycle><references></references></meta>
<preface><p><docType>LEGGE</docType> <docDate date="2008-05-10">2008-05-10</docDate>
<docNumber>9002</docNumber> <docTitle>ATTO INVENTATO. Modifiche alle norme sui fari.</docTitle></p>
<p><authorialNote><p>Entrata in vigore del provvedimento: 01/06/2008</p></authorialNote></p></preface>
<preamble><formula><p>PROMULGA la seguente legge:</p></formula></preamble>
<body>
<article eId="art_0"><num>Art. 1.</num><heading>Termine delle ispezioni</heading><paragraph><num>1.</num><content><p>All'<ref href="/akn/it/act/legge/stato/2001-02-03/9001/!main#art_2">articolo 2 della legge 3 febbraio 2001, n. 9001</ref>, le parole "trenta giorni" sono sostituite da "dieci giorni".</p></content></paragraph></article></body><attachments></attachments></act></akomaNtoso>
